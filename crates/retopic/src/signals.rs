//! The first signal winds a run down. The second exits at once.

use std::sync::atomic::{AtomicBool, Ordering};

use retopic_engine::{Error, Result};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::console;
use crate::exit::Exit;

static NOTHING_TO_WIND_DOWN: AtomicBool = AtomicBool::new(false);

/// From here on, Ctrl-C and SIGTERM cancel the token.
pub(crate) fn watch() -> Result<CancellationToken> {
    let listen = |kind| signal(kind).map_err(Error::in_file("signal handler".as_ref()));
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    let token = CancellationToken::new();
    let cancels = token.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            if cancels.is_cancelled() || NOTHING_TO_WIND_DOWN.load(Ordering::SeqCst) {
                console::write("\n");
                std::process::exit(Exit::Interrupted as i32);
            }
            console::say("winding down; a second Ctrl-C exits at once");
            cancels.cancel();
        }
    });
    Ok(token)
}

/// For a wait that blocks and has changed nothing, such as a prompt.
pub(crate) fn exit_at_once_during<T>(wait: impl FnOnce() -> T) -> T {
    NOTHING_TO_WIND_DOWN.store(true, Ordering::SeqCst);
    let result = wait();
    NOTHING_TO_WIND_DOWN.store(false, Ordering::SeqCst);
    result
}
