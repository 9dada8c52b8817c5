//! The socket, the event stream and the HTTP requests.

use std::rc::Rc;

use js_sys::{Array, Function, encode_uri_component};
use wasm_bindgen::prelude::*;
use web_sys::{
    AbortController, AbortSignal, ReadableStream, ReadableStreamDefaultReader, Response, WebSocket,
};

use super::page::{Page, after, bound, listen, member};
use crate::fields::{Fields, join, object, text};
use crate::{Channel, EventStream, Input, Reply, Route};

pub const STREAM: &str = "stream";
const REQUEST_PATIENCE_MS: u32 = 30_000;

#[wasm_bindgen]
extern "C" {
    type TextDecoderStream;
    #[wasm_bindgen(constructor)]
    fn new() -> TextDecoderStream;

    fn fetch(url: &str, init: &JsValue) -> JsValue;
}

fn escaped(text: &str) -> String {
    JsValue::from(encode_uri_component(text)).as_string().unwrap_or_default()
}

fn with_query(page: &Page, url: &str) -> String {
    let start = if url.bytes().any(|byte| byte == b'?') { "&app=" } else { "?app=" };
    join(&[url, start, &escaped(page.settings.text("app")), "&clientId=", page.settings.text("clientId")])
}

pub fn open(page: &Rc<Page>, stream: u32, channel: Channel, session: &str, token: &str) {
    page.release(STREAM);
    let opened = match channel {
        Channel::Socket => open_socket(page, stream, token),
        Channel::EventStream => open_events(page, stream, session, token),
    };
    if opened.is_none() {
        page.push(Input::Closed { stream, reply: Reply::default() });
    }
}

fn receiver(page: &Page, stream: u32) -> Function {
    page.receive.bind1(&JsValue::UNDEFINED, &stream.into()).unchecked_into()
}

fn open_socket(page: &Rc<Page>, stream: u32, token: &str) -> Option<()> {
    // Servers that take no token select no subprotocol, which fails a socket that offered one.
    let protocols = Array::new();
    if !token.is_empty() {
        protocols.push(&"sessionstream.v1".into());
        protocols.push(&join(&["bearer.", token]).into());
    }
    let socket =
        WebSocket::new_with_str_sequence(&with_query(page, page.settings.text("socketUrl")), &protocols)
            .ok()?;
    listen(&socket, "message", &receiver(page, stream));
    // Node ends a failed socket with `error` alone. The runtime ignores a second end.
    let on_end = page.callback(Box::new(move |event| {
        let status = member(&event, "code").as_f64().unwrap_or_default() as u16;
        Some(Input::Closed { stream, reply: Reply { status, ..Reply::default() } })
    }));
    listen(&socket, "close", &on_end);
    listen(&socket, "error", &on_end);
    page.own(STREAM, &bound(&socket, "close", &1000.into()));
    page.handles.borrow_mut().socket = Some(socket);
    Some(())
}

pub fn send(page: &Page, frame: &str) {
    if let Some(socket) = &page.handles.borrow().socket {
        let _ = socket.send_with_str(frame);
    }
}

fn open_events(page: &Rc<Page>, stream: u32, session: &str, token: &str) -> Option<()> {
    let controller = AbortController::new().ok()?;
    page.own(STREAM, &bound(&controller, "abort", &JsValue::UNDEFINED));
    let url = join(&[page.settings.text("baseUrl"), "/sessions/", &escaped(session), "/events"]);
    let pending = begin(page, &with_query(page, &url), token, None, &controller.signal());
    let page = page.clone();
    let answered = move |response: Option<JsValue>| match response.map(Response::unchecked_from_js) {
        Some(response) if response.status() == 200 => match text_reader(&response) {
            Some(reader) => read_events(page, stream, reader, EventStream::default()),
            None => page.push(Input::Closed { stream, reply: Reply::default() }),
        },
        response => read_reply(response, Box::new(move |reply| page.push(Input::Closed { stream, reply }))),
    };
    after(&pending, Box::new(answered));
    Some(())
}

fn text_reader(response: &Response) -> Option<ReadableStreamDefaultReader> {
    let text =
        bound(response.body()?.as_ref(), "pipeThrough", &TextDecoderStream::new()).call0(&JsValue::UNDEFINED);
    Some(text.ok()?.unchecked_into::<ReadableStream>().get_reader().unchecked_into())
}

fn read_events(page: Rc<Page>, stream: u32, reader: ReadableStreamDefaultReader, mut events: EventStream) {
    let pending = reader.read();
    let received = move |read: Option<JsValue>| {
        let Some(chunk) = read.and_then(|read| member(&read, "value").as_string()) else {
            return page.push(Input::Closed { stream, reply: Reply::default() });
        };
        for text in events.feed(&chunk) {
            let _ = receiver(&page, stream).call1(&JsValue::UNDEFINED, &text.as_str().into());
        }
        read_events(page, stream, reader, events);
    };
    after(&pending, Box::new(received));
}

pub fn request(page: &Rc<Page>, request: u32, route: Route, token: &str, body: &str) {
    let base = page.settings.text("baseUrl");
    let url = match route {
        Route::Visitors => join(&[base, "/visitors"]),
        Route::Claim => join(&[base, "/visitors/claim"]),
        Route::Sessions => with_query(page, &join(&[base, "/sessions"])),
        Route::Commands => page.settings.text("commandUrl").into(),
    };
    let body = (route != Route::Sessions).then_some(body);
    let pending = begin(page, &url, token, body, &AbortSignal::timeout_with_u32(REQUEST_PATIENCE_MS));
    let page = page.clone();
    let replied = Box::new(move |reply| page.push(Input::Replied { request, reply }));
    after(&pending, Box::new(|response| read_reply(response.map(Response::unchecked_from_js), replied)));
}

/// A POST if there is a body, even an empty one.
fn begin(page: &Page, url: &str, token: &str, body: Option<&str>, signal: &AbortSignal) -> JsValue {
    let mut headers = page.settings.0.member("headers").clone();
    if !token.is_empty() {
        headers.set_member("authorization", text(&join(&["Bearer ", token])));
    }
    if body.is_some_and(|body| !body.is_empty()) {
        headers.set_member("content-type", text("application/json"));
    }
    let method = text(if body.is_some() { "POST" } else { "GET" });
    let init = super::json::export(&object(&mut [("method", method), ("headers", headers)]));
    let _ = js_sys::Reflect::set(&init, &"signal".into(), signal);
    if let Some(body) = body {
        let _ = js_sys::Reflect::set(&init, &"body".into(), &body.into());
    }
    fetch(url, &init)
}

/// A response that is missing or cut short gives the default reply.
fn read_reply(response: Option<Response>, next: Box<dyn FnOnce(Reply)>) {
    let Some(response) = response else { return next(Reply::default()) };
    let seconds =
        response.headers().get("retry-after").ok().flatten().and_then(|header| header.parse::<u64>().ok());
    let (status, retry_after) = (response.status(), seconds.unwrap_or_default().min(86_400) * 1000);
    let received = move |body: Option<JsValue>| {
        let body = body.and_then(|body| body.as_string());
        next(body.map_or_else(Reply::default, |body| Reply { status, body, retry_after }));
    };
    after(&response.text().map_or(JsValue::UNDEFINED, JsValue::from), Box::new(received));
}
