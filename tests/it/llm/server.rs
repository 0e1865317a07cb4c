//! A scripted HTTP server on the loopback interface.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::JoinHandle;
use std::time::Duration;

use cyanea::{Response, Selector};
use serde_json::{Value, json};

use super::{DOUBLE, Notes, solve_on};
use crate::support::config;

/// What the server does with one request.
#[derive(Clone)]
pub enum Act {
    /// Sends these bytes, and closes.
    Send(Vec<u8>),
    /// Says nothing until the client leaves.
    Silence,
    /// Sends a 200 whose body never ends, in pieces of this size with this pause between them.
    Endless(usize, Duration),
}

pub fn status(code: u16, headers: &[&str], body: impl ToString) -> Act {
    let (body, headers) = (body.to_string(), headers.iter().flat_map(|line| [line, "\r\n"]).collect::<String>());
    Act::Send(format!("HTTP/1.1 {code} X\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len()).into())
}

pub fn ok(body: impl ToString) -> Act {
    status(200, &[], body)
}

/// A reply in OpenAI's shape that costs 130.
pub fn openai(text: &str) -> Act {
    let choice = json!({"message": {"role": "assistant", "content": text}, "finish_reason": "stop"});
    ok(json!({"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}}))
}

/// The same in Anthropic's.
pub fn anthropic(text: &str) -> Act {
    let content = json!([{"type": "text", "text": text}]);
    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    ok(json!({"type": "message", "content": content, "stop_reason": "end_turn", "usage": usage}))
}

#[derive(Clone)]
pub struct Seen {
    /// The request line and the headers.
    pub head: String,
    pub body: Value,
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.head.lines().filter_map(|line| line.split_once(": "));
        headers.find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value)
    }

    pub fn last_message(&self) -> &str {
        self.body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
    }
}

pub struct Server {
    pub address: String,
    pub seen: Notes<Seen>,
    stopping: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Server {
    /// `script` gets the number of earlier requests.
    pub fn new(script: impl Fn(usize, &Seen) -> Act + Send + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, seen) = (listener.local_addr().unwrap().to_string(), Notes::new());
        let (notes, stopping) = (seen.clone(), Arc::new(AtomicBool::new(false)));
        let flag = stopping.clone();
        let thread = std::thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !flag.load(SeqCst)) {
                if let Some(request) = read_request(&stream) {
                    // The client may hang up at any point.
                    let _ = perform(script(notes.add(request.clone()), &request), stream);
                }
            }
        });
        Server { address, seen, stopping, thread: Some(thread) }
    }

    /// A server that does `acts` in order, and then the last again.
    pub fn acting(acts: &[Act]) -> Server {
        let acts = acts.to_vec();
        Server::new(move |turn, _| acts[turn.min(acts.len() - 1)].clone())
    }

    pub fn url(&self) -> String {
        format!("http://{}/v1", self.address)
    }

    /// A selector with this server as its model `m`, by default in the plain style alone.
    pub fn selector(&self, options: &[(&str, &str)]) -> Selector {
        Selector::new(&config(&[&[("llm.m.url", &*self.url()), ("solvers", "m-p4")], options].concat())).unwrap()
    }

    pub fn solve(&self, options: &[(&str, &str)]) -> Response {
        solve_on(&self.selector(options), DOUBLE)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopping.store(true, SeqCst);
        let _ = TcpStream::connect(&self.address);
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

fn read_request(stream: &TcpStream) -> Option<Seen> {
    let (mut reader, mut seen) = (BufReader::new(stream), Seen { head: String::new(), body: Value::Null });
    while reader.read_line(&mut seen.head).ok()? > 2 {}
    let mut body = vec![0; seen.header("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    (!seen.head.is_empty()).then(|| Seen { body: serde_json::from_slice(&body).unwrap_or_default(), ..seen })
}

fn perform(act: Act, mut stream: TcpStream) -> std::io::Result<()> {
    match act {
        Act::Send(bytes) => stream.write_all(&bytes),
        Act::Silence => stream.read(&mut [0]).map(drop),
        Act::Endless(size, pause) => {
            stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
            loop {
                stream.write_all(&vec![b' '; size])?;
                std::thread::sleep(pause);
            }
        }
    }
}
