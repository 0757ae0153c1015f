//! Length-prefixed requests and replies.

use std::io;

use bytes::{BufMut, Bytes, BytesMut};
use kafka_protocol::messages::{RequestHeader, ResponseHeader};
use kafka_protocol::protocol::{Decodable, Encodable, HeaderVersion, Request, StrBytes};
use tokio::io::{AsyncRead, AsyncReadExt};

use super::api_name;
use crate::{Error, ErrorKind};

/// Room for the metadata of several million partitions.
pub(crate) const MAX_REPLY_BYTES: usize = 256 << 20;
/// Until a server has shown that it is a broker, it gets far less.
pub(crate) const MAX_HANDSHAKE_BYTES: usize = 512 << 10;
/// A longer frame's buffer grows as bytes arrive, so a false length costs nothing.
const RESERVED_BYTES: usize = 8 << 20;

pub(crate) fn encode<R: Request>(request: &R, version: i16, id: i32, client_id: &StrBytes) -> Result<Bytes, Error> {
    let header = RequestHeader::default()
        .with_request_api_key(R::KEY)
        .with_request_api_version(version)
        .with_correlation_id(id)
        .with_client_id(Some(client_id.clone()));
    let unfit =
        |why: String| Error::new(ErrorKind::Invalid, format!("cannot write a {} request: {why}", api_name::<R>()));
    // Room for a header, and for megabytes of records without copying them again and again.
    let mut frame = BytesMut::with_capacity(request.compute_size(version).unwrap_or(0) + client_id.len() + 32);
    frame.put_i32(0);
    header
        .encode(&mut frame, R::header_version(version))
        .and_then(|()| request.encode(&mut frame, version))
        .map_err(|error| unfit(error.to_string()))?;
    let length = i32::try_from(frame.len() - 4).map_err(|_| unfit("it is over 2 GiB".into()))?;
    frame[..4].copy_from_slice(&length.to_be_bytes());
    Ok(frame.freeze())
}

pub(crate) fn decode<R: Request>(mut frame: Bytes, version: i16) -> Result<R::Response, Error> {
    ResponseHeader::decode(&mut frame, R::Response::header_version(version))
        .and_then(|_| R::Response::decode(&mut frame, version))
        .map_err(|why| Error::new(ErrorKind::Corrupt, format!("cannot read the {} reply: {why}", api_name::<R>())))
}

/// Reads the reply to request `id`, without its length.
pub(crate) async fn read(input: &mut (impl AsyncRead + Unpin), id: i32, max_bytes: usize) -> io::Result<Bytes> {
    let garbled = |why: String| io::Error::new(io::ErrorKind::InvalidData, Error::new(ErrorKind::Corrupt, why));
    let mut prefix = [0; 4];
    input.read_exact(&mut prefix).await?;
    let length = u32::from_be_bytes(prefix) as usize;
    if !(4..=max_bytes).contains(&length) {
        return Err(garbled(match &prefix {
            [0x15 | 0x16, 3, ..] => "this port speaks TLS; set `security.protocol` to SSL or SASL_SSL".into(),
            b"HTTP" => "this port speaks HTTP, not Kafka's protocol".into(),
            _ => {
                format!("a reply claims {length} bytes, outside the limits of 4 to {max_bytes}; is this a Kafka port?")
            }
        }));
    }
    let mut frame = Vec::with_capacity(length.min(RESERVED_BYTES));
    if input.take(length as u64).read_to_end(&mut frame).await? < length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    if !frame.starts_with(&id.to_be_bytes()) {
        return Err(garbled("a reply does not belong to the request that was sent".into()));
    }
    Ok(frame.into())
}
