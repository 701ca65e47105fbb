//! Reads and writes JSON-RPC messages on standard input and output.
//!
//! `lsp_server` has a reader too, but it keeps no id from a malformed request, so that request could get no reply.

use std::io::{BufRead, Read, Write};

use lsp_server::{ErrorCode, Message, ResponseError};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The error reply to something that is not a JSON-RPC message.
#[derive(Debug, Serialize)]
pub struct Rejection {
    /// The sender's id for the message, or null if none could be read.
    id: Value,
    error: ResponseError,
}

impl Rejection {
    fn new(id: Value, code: ErrorCode, message: String) -> Self {
        Self { id, error: ResponseError { code: code as i32, message, data: None } }
    }
}

/// Returns the next message, or `None` at the end of the input.
pub fn read(input: &mut impl BufRead) -> Option<Result<Message, Rejection>> {
    let mut length = None;
    loop {
        let mut header = Vec::new();
        if input.read_until(b'\n', &mut header).ok()? == 0 {
            return None;
        }
        let header = String::from_utf8_lossy(&header).to_lowercase();
        if header.trim().is_empty() {
            break;
        }
        // The rest of a body whose length was too small may come first on the line.
        if let Some((_, number)) = header.rsplit_once("content-length:") {
            length = number.trim().parse().ok();
        }
    }
    let Some(length) = length else {
        let message = "the message has no valid Content-Length header".to_owned();
        return Some(Err(Rejection::new(Value::Null, ErrorCode::ParseError, message)));
    };
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok()?;
    Some(parse(&body))
}

fn parse(body: &[u8]) -> Result<Message, Rejection> {
    let json: Value = serde_json::from_slice(body).map_err(|error| {
        Rejection::new(Value::Null, ErrorCode::ParseError, format!("the message is not JSON: {error}"))
    })?;
    let id = json.get("id").cloned().unwrap_or_default();
    match Message::deserialize(json) {
        // A request whose id is of the wrong type would otherwise pass for a notification, and get no reply.
        Ok(Message::Notification(_)) if !id.is_null() => {
            Err(Rejection::new(id, ErrorCode::InvalidRequest, "the id must be a 32-bit integer or a string".to_owned()))
        }
        Ok(message) => Ok(message),
        Err(_) => {
            let message = "the message is not a request, a response or a notification".to_owned();
            Err(Rejection::new(id, ErrorCode::InvalidRequest, message))
        }
    }
}

/// Sends a [`Message`] or a [`Rejection`] to the editor.
pub fn write(message: &impl Serialize) {
    #[derive(Serialize)]
    struct Envelope<T> {
        jsonrpc: &'static str,
        #[serde(flatten)]
        message: T,
    }
    let body = serde_json::to_string(&Envelope { jsonrpc: "2.0", message }).expect("a message has only string keys");
    let mut output = std::io::stdout().lock();
    // If the editor has gone, the end of the input tells the server so.
    let _ = write!(output, "Content-Length: {}\r\n\r\n{body}", body.len()).and_then(|()| output.flush());
}

#[cfg(test)]
mod tests {
    use super::*;

    const EXIT: &str = "Content-Length: 17\r\n\r\n{\"method\":\"exit\"}";

    #[test]
    fn a_bad_header_is_rejected_and_the_next_message_is_still_read() {
        for bad in ["Content-Length: many\r\n\r\n{}", "Content-Length: 1\r\n\r\n{\"a\":1}", "Other: 1\r\n\r\n"] {
            let stream = format!("{bad}{EXIT}");
            let mut input = stream.as_bytes();
            assert_eq!(read(&mut input).unwrap().unwrap_err().error.code, ErrorCode::ParseError as i32, "{bad}");
            assert!(matches!(read(&mut input), Some(Ok(Message::Notification(_)))), "{bad}");
            assert!(read(&mut input).is_none());
        }
    }

    #[test]
    fn an_absurd_length_is_not_allocated() {
        let stream = format!("Content-Length: {}\r\n\r\n{{", u64::MAX);
        assert!(read(&mut stream.as_bytes()).unwrap().is_err());
    }
}
