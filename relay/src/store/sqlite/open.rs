//! Opens the database file and brings it to the current format.

use std::error::Error;
use std::fs::{File, OpenOptions, TryLockError};
use std::path::Path;

use rusqlite::{Connection, OpenFlags};

use crate::store::pending;

/// The format's version is the number of these that have run.
const MIGRATIONS: [&str; 1] = [include_str!("1.sql")];
/// "ChOv", which marks the file as ours.
const APPLICATION_ID: i32 = 0x4368_4f76;

/// A second relay on the same file would take the first one's running answers for orphans.
pub fn lock(path: &Path) -> Result<File, Box<dyn Error>> {
    let lock = create_private(path.with_added_extension("lock").as_path())?;
    match lock.try_lock() {
        Ok(()) => Ok(lock),
        Err(TryLockError::WouldBlock) => Err("another relay is using it".into()),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

pub fn for_writing(path: &Path) -> Result<Connection, Box<dyn Error>> {
    if !path.exists() {
        create_private(path)?;
    }
    let mut connection = Connection::open(path)?;
    let transaction = connection.transaction()?;
    let pragma = |name| transaction.pragma_query_value(None, name, |row| row.get::<_, i32>(0));
    if pragma("application_id")? != APPLICATION_ID && pragma("schema_version")? != 0 {
        return Err("it belongs to another program; give the relay a file of its own".into());
    }
    for migration in pending(&MIGRATIONS, pragma("user_version")? as usize)? {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as i32)?;
    transaction.commit()?;
    connection
        .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")?;
    Ok(connection)
}

/// The file holds conversations and the key that signs visitor tokens.
fn create_private(path: &Path) -> std::io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).append(true).open(path)
}

/// Writes a consistent copy of the database, while a relay goes on using it.
pub fn backup(path: &Path, copy: &Path) -> Result<(), Box<dyn Error>> {
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    if copy.exists() {
        return Err(format!("{} exists; name a new file", copy.display()).into());
    }
    // A copy that was cut short must never pass for a backup.
    let partial = copy.with_added_extension("partial");
    let file = create_private(&partial)?;
    file.set_len(0)?;
    database.execute("VACUUM INTO ?", [partial.to_string_lossy()])?;
    file.sync_all()?;
    Ok(std::fs::rename(partial, copy)?)
}
