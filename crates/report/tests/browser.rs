//! Drives the page in headless Chromium with real mouse, touch and key input, over the DevTools
//! protocol on a pipe. `CHROMIUM` names the browser if it is not `chromium` on the path.
#![cfg(unix)]

mod common;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --remote-debugging-pipe";

struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    tab: Option<Value>,
    events: Vec<Value>,
}

impl Browser {
    /// Opens the report in `folder` on a phone's screen.
    fn open(folder: &Path) -> Self {
        // Chromium does not start as root with its sandbox on.
        let as_root = folder.metadata().unwrap().uid() == 0;
        let mut process = Command::new("sh")
            .args(["-c", r#"exec "${CHROMIUM:-chromium}" "$@" 3<&0 4>&1 >/dev/null 2>&1"#, "sh"])
            .args(FLAGS.split(' ').chain(as_root.then_some("--no-sandbox")))
            .arg(format!("--user-data-dir={}/profile", folder.display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, replies, tab: None, events: Vec::new() };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attach = json!({ "targetId": target["targetId"], "flatten": true });
        browser.tab = Some(browser.call("Target.attachToTarget", attach)["sessionId"].clone());
        for domain in ["Runtime", "Page", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        let phone = json!({ "width": 375, "height": 800, "deviceScaleFactor": 2, "mobile": true });
        browser.call("Emulation.setDeviceMetricsOverride", phone);
        browser.call(
            "Page.navigate",
            json!({ "url": format!("file://{}/report.html", folder.display()) }),
        );
        while browser.seen("Page.loadEventFired").is_empty() {
            browser.receive();
        }
        browser
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.replies.read_until(0, &mut bytes).unwrap();
        bytes.pop().expect("Chromium is installed and running");
        let message: Value = serde_json::from_slice(&bytes).unwrap();
        self.events.push(message.clone());
        message
    }

    fn send(&mut self, method: &str, params: Value) -> std::io::Result<()> {
        let mut request = json!({ "id": 1, "method": method, "params": params });
        if let Some(tab) = &self.tab {
            request["sessionId"] = tab.clone();
        }
        self.process.stdin.as_mut().unwrap().write_all(format!("{request}\0").as_bytes())
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params).unwrap();
        let reply = std::iter::repeat_with(|| self.receive()).find(|m| m["id"] == 1).unwrap();
        assert!(
            reply["error"].is_null() && reply["result"]["exceptionDetails"].is_null(),
            "{reply}"
        );
        reply["result"].clone()
    }

    fn seen(&self, event: &str) -> Vec<&Value> {
        self.events.iter().filter(|message| message["method"] == event).collect()
    }

    /// The value of a script about the element `it`, once the page has had time to react.
    fn ask(&mut self, selector: &str, script: &str) -> Value {
        let expression = format!(
            "new Promise((done) => setTimeout(done, 150, document.querySelector('{selector}')))\
             .then((it) => {script})"
        );
        let request =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        self.call("Runtime.evaluate", request)["result"]["value"].clone()
    }

    /// Presses on an element at one share of its width, and lets go at another.
    fn drag(&mut self, selector: &str, shares: [f64; 2], touch: bool) {
        let place = "(it.scrollIntoView({ block: 'center' }), it.getBoundingClientRect().toJSON())";
        let bounds = self.ask(selector, place);
        let side = |name: &str| bounds[name].as_f64().unwrap();
        let y = side("top") + side("height") / 2.0;
        let [from, to] = shares.map(|share| side("left") + share * side("width"));
        let steps = [
            ("mousePressed", "touchStart", from),
            ("mouseMoved", "touchMove", to),
            ("mouseReleased", "touchEnd", to),
        ];
        for (mouse, finger, x) in steps {
            if touch {
                let event = json!({ "type": finger, "touchPoints": [{ "x": x, "y": y }] });
                self.call("Input.dispatchTouchEvent", event);
            } else {
                let event =
                    json!({ "type": mouse, "x": x, "y": y, "button": "left", "clickCount": 1 });
                self.call("Input.dispatchMouseEvent", event);
            }
        }
    }

    fn choose_next(&mut self, selector: &str) {
        self.ask(selector, "it.focus()");
        let key = json!({ "type": "rawKeyDown", "key": "ArrowDown", "windowsVirtualKeyCode": 40 });
        self.call("Input.dispatchKeyEvent", key);
    }

    /// Whether the scene and the error plot are redrawn differently after `action`.
    fn changes(&mut self, action: impl FnOnce(&mut Self)) -> [bool; 2] {
        let pictures =
            |browser: &mut Self| [".scene", ".errors"].map(|c| browser.ask(c, "it.toDataURL()"));
        let before = pictures(self);
        action(self);
        let after = pictures(self);
        [0, 1].map(|canvas| before[canvas] != after[canvas])
    }

    fn assert_sound(&mut self) {
        assert_eq!(self.ask("html", "it.scrollWidth"), 375, "the page overflows a phone");
        assert_eq!(self.seen("Runtime.exceptionThrown"), [] as [&Value; 0]);
        assert_eq!(self.seen("Network.requestWillBeSent").len(), 1, "the page needs other files");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.tab = None;
        drop(self.send("Browser.close", json!({})));
        drop(self.process.wait());
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_replay_plays_scrubs_orbits_and_changes_engine() {
    let out = common::written(&common::run("slide", "<script>"));
    let mut page = Browser::open(out.path());
    assert_eq!(page.ask("output", "it.textContent"), "At 0.00 s: <script> 2 mm");

    assert_eq!(page.changes(|page| page.drag(".play", [0.5; 2], false)), [true, true]);
    page.drag(".play", [0.5; 2], false);
    assert_eq!(page.changes(|_| ()), [false, false], "it has paused");

    assert_eq!(page.changes(|page| page.drag("input", [0.5, 1.0], false)), [true, true]);
    assert_eq!(page.ask("output", "it.textContent"), "At 2.00 s: <script> 2 mm");
    assert_eq!(page.changes(|page| page.drag(".errors", [0.5, 0.01], false)), [true, true]);
    assert_eq!(page.ask("input", "it.value"), "0");

    for touch in [false, true] {
        assert_eq!(page.changes(|page| page.drag(".scene", [0.3, 0.6], touch)), [true, false]);
    }
    assert_eq!(page.changes(|page| page.choose_next(".focus")), [true, false]);
    assert_eq!(page.changes(|page| page.choose_next(".engine")), [true, true]);
    assert_eq!(page.ask("output", "it.textContent"), "At 0.00 s: <script> 2.2 mm");
    page.assert_sound();
}

#[test]
#[ignore = "needs Chromium"]
fn pages_without_a_replay_fit_a_phone() {
    for results in [common::sweep(5), common::transfer()] {
        let out = common::written(&results);
        Browser::open(out.path()).assert_sound();
    }
}
