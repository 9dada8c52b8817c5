//! The clock, the agenda, and the user and the bad luck that fill it.

use std::collections::BTreeMap;

use chat_relay::session::Input as RelayInput;
use chat_sdk::{Input, Reply};
use serde_json::{Value, json};

use crate::browser::Browser;
use crate::checks::Ledger;
use crate::relay::Relay;

const START: u64 = 1_800_000_000_000;
/// Longer than any chain of timeouts, grace periods and queued answers.
const SETTLING_MS: u64 = 600_000;

/// One stream: the page, and its number there.
pub type Line = (usize, u32);

#[derive(Debug)]
pub enum Happening {
    /// The user or bad luck does something.
    Move,
    /// From now on nothing fails, and the user only answers approvals.
    Calm,
    Approve,
    ToPage(usize, Input),
    /// Only the latest wake of a page counts.
    Wake(usize, u64),
    /// `answer_to` is `None` for a duplicate, whose answer nobody awaits.
    Command {
        body: String,
        answer_to: Option<Line>,
    },
    Connect {
        line: Line,
        is_socket: bool,
    },
    FromPage(Line, String),
    Frame(Line, Value),
    Disconnect(Line),
    /// The outcome of the relay's own work. It dies with its owner.
    Work {
        owner: String,
        input: RelayInput,
    },
    RelayAlarm(u64),
    RelayPings,
    RelayStarts,
}

pub struct World {
    pub now: u64,
    pub dice: fastrand::Rng,
    /// The chance of each fault. It differs between seeds, so that some runs get far and others are battered.
    pub bad_luck: f64,
    pub browser: Browser,
    pub relay: Relay,
    pub ledger: Ledger,
    agenda: BTreeMap<(u64, u64), Happening>,
    planned: u64,
    traces: bool,
}

impl World {
    pub fn new(seed: u64, traces: bool) -> Self {
        let mut dice = fastrand::Rng::with_seed(seed);
        let bad_luck = dice.f64() * dice.f64() * 0.4;
        let (browser, relay, ledger, agenda) = Default::default();
        Self { now: START, dice, bad_luck, browser, relay, ledger, agenda, planned: 0, traces }
    }

    pub fn play(&mut self) {
        self.start_relay();
        self.open_page(String::new());
        self.at(START, Happening::RelayPings);
        let mut time = START;
        for _ in 0..self.dice.usize(5..50) {
            time += self.span(40_000);
            self.at(time, Happening::Move);
        }
        self.at(time + 1, Happening::Calm);
        while let Some(((due, _), happening)) =
            self.agenda.pop_first().filter(|((due, _), _)| *due < time + SETTLING_MS)
        {
            self.now = due;
            if self.traces {
                println!("{:>7} {happening:?}", due - START);
            }
            self.happen(happening);
        }
    }

    pub fn at(&mut self, time: u64, happening: Happening) {
        self.planned += 1;
        self.agenda.insert((time.max(self.now), self.planned), happening);
    }

    pub fn within(&mut self, longest: u64, happening: Happening) {
        let time = self.now + self.span(longest);
        self.at(time, happening);
    }

    /// As often milliseconds as seconds, since races need the one and timeouts the other.
    pub fn span(&mut self, longest: u64) -> u64 {
        (longest as f64).powf(self.dice.f64()) as u64
    }

    pub fn is_unlucky(&mut self) -> bool {
        self.dice.f64() < self.bad_luck
    }

    fn happen(&mut self, happening: Happening) {
        match happening {
            Happening::Move => self.make_move(),
            Happening::Calm => {
                self.bad_luck = 0.0;
                self.within(1, Happening::Approve);
            }
            Happening::Approve => {
                let page = self.any_page();
                self.answer_approval(page);
                self.at(self.now + 5000, Happening::Approve);
            }
            Happening::ToPage(page, input) => self.feed_page(page, input),
            Happening::Wake(page, time) => self.wake_page(page, time),
            Happening::Frame(line, frame) => self.receive_frame(line, frame),
            Happening::Command { body, answer_to } => {
                let reply = self.serve_command(&body);
                let reply = if self.is_unlucky() { Reply::default() } else { reply };
                if let Some((page, request)) = answer_to {
                    self.within(300, Happening::ToPage(page, Input::Replied { request, reply }));
                }
            }
            Happening::Connect { line, is_socket } => self.accept(line, is_socket),
            Happening::FromPage(line, frame) => self.hear(line, &frame),
            Happening::Disconnect(line) => self.hang_up(line),
            Happening::Work { owner, input } => self.report(&owner, &input),
            Happening::RelayAlarm(time) => self.ring(time),
            Happening::RelayPings => {
                self.ping();
                self.at(self.now + 15_000, Happening::RelayPings);
            }
            Happening::RelayStarts => self.start_relay(),
        }
    }

    fn any_page(&mut self) -> usize {
        self.dice.choice(self.browser.open_pages()).expect("one tab always stays open")
    }

    fn make_move(&mut self) {
        let page = self.any_page();
        let tabs = self.browser.open_pages().len();
        match self.dice.u32(0..26) {
            0..=7 => {
                let id = self.command(page, "chat.submit", json!({ "text": "hello" }));
                self.ledger.messages.push((page, id));
            }
            8..=10 => self.answer_approval(page),
            11 => drop(self.command(page, "chat.stop", Value::Null)),
            12 => drop(self.command(page, "chat.retry", Value::Null)),
            13 => drop(self.command(page, "cart.add", json!({}))),
            14..=17 => {
                let note = self.close_page(page);
                self.open_page(note);
            }
            18 if tabs < 4 => {
                // A duplicated tab starts with a copy of the other's session storage.
                let note =
                    if self.dice.bool() { self.browser.pages[page].note.clone() } else { String::new() };
                self.open_page(note);
            }
            19 if tabs > 1 => drop(self.close_page(page)),
            20 => self.break_line(page, true),
            21 => self.break_line(page, false),
            22 => self.kill_relay(),
            _ => self.change_branch(page),
        }
    }

    /// The page's copy may be out of date, so the relay may refuse this.
    fn change_branch(&mut self, page: usize) {
        let own = self.browser.pages[page].copy.iter().filter(|entity| entity["role"] == "user");
        let Some(id) = self.dice.choice(own.map(|message| message["id"].clone()).collect::<Vec<_>>()) else {
            return;
        };
        let version = self.dice.u8(1..3);
        match self.dice.u8(..4) {
            0 => self.command(page, "chat.submit", json!({ "text": "edited", "replaces": id })),
            1 => self.command(page, "chat.regenerate", json!({ "messageId": id })),
            2 => self.command(page, "chat.select", json!({ "messageId": id, "edit": version })),
            _ => self.command(page, "chat.select", json!({ "messageId": id, "answer": version })),
        };
    }

    fn answer_approval(&mut self, page: usize) {
        let waiting = self.browser.pages[page].copy.iter().find(|entity| entity["needsApproval"] == true);
        if let Some(id) = waiting.map(|call| call["id"].clone()) {
            let approved = self.dice.u8(..4) > 0;
            self.command(page, "tool.approval", json!({ "id": id, "approved": approved }));
        }
    }
}
