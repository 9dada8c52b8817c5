"""Opens a bed's valve when its soil is dry."""

DRY_BELOW = 0.32  # TODO: calibrate for the clay in bed 3
SECONDS_OPEN = 90


def water(beds):
    # TODO: skip a round when the rain barrel is empty
    for bed in beds:
        if bed.sensor.moisture() < DRY_BELOW:
            bed.valve.open(SECONDS_OPEN)
