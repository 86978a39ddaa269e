//! Headless Chromium, driven over its DevTools pipe.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--remote-debugging-pipe",
];

const FACTS: &str = "({
    text: document.body.innerText,
    scripts: document.scripts.length,
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
})";

pub struct Browser {
    child: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    events: Vec<Value>,
    _profile: tempfile::TempDir,
}

#[derive(Debug)]
pub struct Visit {
    /// Whatever reached the console.
    pub messages: Vec<String>,
    /// Every address asked for but the page's own, whether or not it was allowed.
    pub requests: Vec<String>,
    pub scripts: u64,
    /// The pixels by which the page is wider than the screen.
    pub overflow: i64,
    pub text: String,
}

impl Browser {
    /// Runs the program that `CHROMIUM` names, or else `chromium`.
    pub fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        // Chromium reads commands from descriptor 3, and answers on 4.
        let mut child = Command::new("sh")
            .args(["-c", r#"exec "${CHROMIUM:-chromium}" "$@" 3<&0 4>&1 <&- >&2"#, "sh"])
            .args(FLAGS)
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .arg("about:blank")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut browser =
            Self { child, replies, session: None, events: Vec::new(), _profile: profile };
        let tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let request = json!({ "targetId": tab["targetId"], "flatten": true });
        browser.session = Some(browser.call("Target.attachToTarget", request)["sessionId"].take());
        for domain in ["Page", "Network", "Log", "Runtime"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    pub fn visit(&mut self, page: &Path, width: u32) -> Visit {
        let screen =
            json!({ "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", screen);
        self.events.clear();
        let loader =
            self.call("Page.navigate", json!({ "url": format!("file://{}", page.display()) }));
        assert!(loader["errorText"].is_null(), "{loader}");
        while !self.events.iter().any(|event| event["method"] == "Page.loadEventFired") {
            let event = self.receive();
            self.events.push(event);
        }
        let facts = json!({ "expression": FACTS, "returnByValue": true });
        let facts = self.call("Runtime.evaluate", facts)["result"]["value"].take();

        let of = |methods: &'static [&str]| {
            let events = self.events.iter();
            let events = events.filter(|event| methods.iter().any(|name| event["method"] == *name));
            events.map(|event| &event["params"])
        };
        let messages =
            of(&["Log.entryAdded", "Runtime.consoleAPICalled", "Runtime.exceptionThrown"]);
        let requests = of(&["Network.requestWillBeSent"]);
        let requests = requests.filter(|request| request["requestId"] != loader["loaderId"]);
        Visit {
            messages: messages.map(Value::to_string).collect(),
            requests: requests.map(|request| request["request"]["url"].to_string()).collect(),
            scripts: facts["scripts"].as_u64().unwrap(),
            overflow: facts["overflow"].as_i64().unwrap(),
            text: facts["text"].as_str().unwrap().into(),
        }
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        let mut command = json!({ "id": 1, "method": method, "params": params });
        self.session.iter().for_each(|session| command["sessionId"] = session.clone());
        write!(self.child.stdin.as_mut().unwrap(), "{command}\0").expect(NO_BROWSER);
        loop {
            let mut message = self.receive();
            assert!(message["error"].is_null(), "{method}: {message}");
            if message["id"] == 1 {
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.replies.read_until(0, &mut bytes).unwrap();
        serde_json::from_slice(bytes.strip_suffix(&[0]).expect(NO_BROWSER)).unwrap()
    }
}

const NO_BROWSER: &str = "Chromium does not answer; install `chromium`, or name it in CHROMIUM";

/// Chromium ends when its pipe closes, which waiting does.
impl Drop for Browser {
    fn drop(&mut self) {
        drop(self.child.wait());
    }
}
