//! The protobuf `message Frame { bytes body = 1; }`, written by hand to need no `protoc`.

use bytes::{Buf, BufMut};
use tonic::Status;
use tonic::codec::{DecodeBuf, Decoder, EncodeBuf, Encoder};

/// Field 1, of the wire type that has a length.
const BODY_TAG: u8 = 0x0a;

/// gRPC puts a flag and a 32-bit length before each message.
const GRPC_PREFIX: usize = 5;

/// The largest body that a 32-bit length leaves room for.
pub(crate) const LARGEST_BODY: usize = u32::MAX as usize - 6;

/// The size of a `Frame` whose body has `length` bytes, up to [`LARGEST_BODY`].
pub(crate) fn frame_size(length: usize) -> usize {
    let length_bytes = length.max(1).ilog2() as usize / 7 + 1;
    1 + length_bytes + length
}

/// The same, with gRPC's prefix.
pub(crate) fn wire_size(length: usize) -> usize {
    GRPC_PREFIX + frame_size(length)
}

pub(crate) struct FrameCodec;

impl Encoder for FrameCodec {
    type Item = Vec<u8>;
    type Error = Status;

    fn encode(&mut self, body: Vec<u8>, out: &mut EncodeBuf<'_>) -> Result<(), Status> {
        out.reserve(frame_size(body.len()));
        out.put_u8(BODY_TAG);
        let mut length = body.len();
        while length >= 0x80 {
            out.put_u8(length as u8 | 0x80);
            length >>= 7;
        }
        out.put_u8(length as u8);
        out.put_slice(&body);
        Ok(())
    }
}

impl Decoder for FrameCodec {
    type Item = Vec<u8>;
    type Error = Status;

    fn decode(&mut self, frame: &mut DecodeBuf<'_>) -> Result<Option<Vec<u8>>, Status> {
        // Protobuf may leave out an empty field.
        if frame.has_remaining() && body_length(frame) != Some(frame.remaining() as u64) {
            return Err(Status::internal("the peer sent a malformed message"));
        }
        let mut body = Vec::with_capacity(frame.remaining());
        body.put(frame);
        Ok(Some(body))
    }
}

/// Reads the tag and the length that come before the body.
fn body_length(frame: &mut impl Buf) -> Option<u64> {
    if frame.try_get_u8().ok()? != BODY_TAG {
        return None;
    }
    let mut length = 0;
    for shift in (0..32).step_by(7) {
        let byte = frame.try_get_u8().ok()?;
        length |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(length);
        }
    }
    None
}
