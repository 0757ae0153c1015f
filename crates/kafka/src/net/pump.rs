//! The task that owns a socket: it writes requests as they come and hands out replies in order.

use std::io;
use std::time::Duration;

use bytes::Bytes;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::{Broken, frame};
use crate::{Error, ErrorKind, tls};

/// A request on its way out.
pub(super) struct Outgoing {
    pub frame: Bytes,
    pub awaited: Awaited,
}

/// A reply that somebody waits for.
pub(super) struct Awaited {
    pub id: i32,
    pub max_bytes: usize,
    /// Counted from the reply before it, since a broker serves a connection's requests one at a time.
    pub patience: Duration,
    pub reply: oneshot::Sender<Result<Bytes, Broken>>,
}

/// Runs until the socket fails or the last sender is dropped.
pub(super) async fn run(stream: impl AsyncRead + AsyncWrite, mut outgoing: mpsc::UnboundedReceiver<Outgoing>) {
    let (input, output) = tokio::io::split(stream);
    let (sent, mut awaited) = mpsc::unbounded_channel();
    let mut current = None;
    // Reading comes first so that a socket that is already closed is noticed before a write is risked on it.
    let cause = tokio::select! {
        biased;
        cause = read(input, &mut awaited, &mut current) => cause,
        result = write(output, &mut outgoing, &sent) => match result {
            Ok(()) => return,
            Err(cause) => cause,
        },
    };
    let error = explain(&cause);
    outgoing.close();
    for request in current.into_iter().chain(std::iter::from_fn(|| awaited.try_recv().ok())) {
        let _ = request.reply.send(Err(Broken::Lost(error.clone())));
    }
    while let Some(request) = outgoing.recv().await {
        let _ = request.awaited.reply.send(Err(Broken::NotSent(error.clone())));
    }
}

async fn write(
    mut output: impl AsyncWrite + Unpin,
    outgoing: &mut mpsc::UnboundedReceiver<Outgoing>,
    sent: &mpsc::UnboundedSender<Awaited>,
) -> io::Result<()> {
    while let Some(Outgoing { frame, awaited }) = outgoing.recv().await {
        let abandoned = awaited.reply.is_closed();
        if !abandoned && sent.send(awaited).is_ok() {
            output.write_all(&frame).await?;
            output.flush().await?;
        }
    }
    Ok(())
}

async fn read(
    input: impl AsyncRead + Unpin,
    awaited: &mut mpsc::UnboundedReceiver<Awaited>,
    current: &mut Option<Awaited>,
) -> io::Error {
    let mut input = BufReader::new(input);
    loop {
        let next = tokio::select! {
            biased;
            Some(next) = awaited.recv() => current.insert(next),
            idle = input.fill_buf() => match (idle, awaited.try_recv()) {
                (Ok(_), Ok(next)) => current.insert(next),
                (Err(error), next) => {
                    *current = next.ok();
                    return error;
                }
                (Ok([]), Err(_)) => return io::ErrorKind::UnexpectedEof.into(),
                (Ok(_), Err(_)) => return io::Error::other("it spoke without being asked; is this a Kafka port?"),
            },
        };
        let frame = match timeout(next.patience, frame::read(&mut input, next.id, next.max_bytes)).await {
            Ok(Ok(frame)) => frame,
            Ok(Err(error)) => return error,
            Err(_) => {
                let silence = format!("no reply within {:?}", next.patience);
                return io::Error::other(Error::new(ErrorKind::Unavailable, silence));
            }
        };
        if let Some(answered) = current.take() {
            let _ = answered.reply.send(Ok(frame));
        }
    }
}

fn explain(cause: &io::Error) -> Error {
    use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
    if let Some(error) = cause.get_ref().and_then(|inner| inner.downcast_ref::<Error>()) {
        error.clone()
    } else if let Some(error) = tls::explain(cause) {
        error
    } else if matches!(cause.kind(), UnexpectedEof | ConnectionReset | BrokenPipe) {
        Error::new(ErrorKind::Unreachable, "the broker closed the connection")
    } else {
        Error::new(ErrorKind::Unreachable, cause.to_string())
    }
}
