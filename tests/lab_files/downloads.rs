//! `data fetch` and the proxy variables, with a server and a proxy on the loopback interface.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use crate::common::{Lab, assert_has};

/// A server that refuses all: its URL, and the first line of each request.
fn refuser() -> (String, Receiver<String>) {
    let (listener, (sender, requests)) = (TcpListener::bind("127.0.0.1:0").unwrap(), channel());
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            _ = sender.send(request.concat());
            _ = stream
                .write_all(b"HTTP/1.1 403 X\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        }
    });
    (url, requests)
}

/// The message of a fetch that fails.
fn fetch(from: &str, variables: &[(&str, &str)]) -> String {
    let lab = Lab::new();
    let mut command = lab.command(&format!("data fetch go2 --from {from}"));
    for name in ["http_proxy", "https_proxy", "all_proxy", "no_proxy"] {
        command.env_remove(name).env_remove(name.to_uppercase());
    }
    let output = command.envs(variables.iter().copied()).output().unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[test]
fn a_proxy_is_asked_and_the_server_never_is_unless_it_is_excepted() {
    std::thread::scope(|scope| {
        for (name, exceptions) in [
            ("http_proxy", ""),
            ("HTTPS_PROXY", ""),
            ("ALL_PROXY", "other"),
            ("http_proxy", "127.0.0.1"),
        ] {
            scope.spawn(move || {
                let [(server, direct), (proxy, proxied)] = [refuser(), refuser()];
                fetch(&server, &[(name, &proxy), ("NO_PROXY", exceptions)]);
                let is_excepted = exceptions == "127.0.0.1";
                assert_eq!(direct.try_recv().is_ok(), is_excepted, "{name}");
                assert_eq!(proxied.try_recv().is_err(), is_excepted, "{name}");
            });
        }
    });
}

#[test]
fn a_proxy_that_cannot_be_used_is_no_reason_to_go_direct() {
    let (server, direct) = refuser();
    let message = fetch(&server, &[("http_proxy", "gopher://me:secret@127.0.0.1")]);
    assert_has(&message, &["http_proxy is not the address of a proxy"]);
    assert!(!message.contains("secret") && direct.try_recv().is_err());
}
