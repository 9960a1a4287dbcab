//! Installing a data set from a folder, and from a loopback server that misbehaves.

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use realgap_recordings::{Dataset, Status};

use crate::{assert_refused, shared};

/// Two files that each hold `abc`, whose SHA-256 is the standard's own example.
fn manifest(second_path: &str) -> String {
    let file = |path| {
        format!(
            "{{ path = '{path}', size = 3, sha256 = 'ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad' }}"
        )
    };
    format!(
        "name = 'toy'\ntitle = ''\ncredit = ''\nsource = ''\ncommit = 'c0ffee'\nfiles = [{}, {}]",
        file("a"),
        file(second_path)
    )
}

fn toy() -> Dataset {
    Dataset::parse(&manifest("sub/b")).unwrap()
}

/// Starts a server whose `reply` to a path is a status, a promised length and a body. That of a
/// 429 is also its `Retry-After`.
fn serve(mut reply: impl FnMut(&str) -> (u16, usize, Vec<u8>) + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let (status, length, body) = reply(request[0].split(' ').nth(1).unwrap());
            let wait = match status {
                429 => format!("Retry-After: {}\r\n", String::from_utf8_lossy(&body)),
                _ => String::new(),
            };
            let head = format!(
                "HTTP/1.1 {status} X\r\n{wait}Content-Length: {length}\r\nConnection: close\r\n\r\n"
            );
            _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    url
}

fn fetch(dataset: &Dataset, root: &Path, from: Option<&str>) -> realgap_model::Result<u64> {
    let done = AtomicU64::new(0);
    dataset.fetch(root, from, &|bytes| _ = done.fetch_add(bytes, Ordering::Relaxed))?;
    Ok(done.into_inner())
}

#[test]
fn a_failure_a_short_reply_and_wrong_bytes_are_each_tried_again() {
    let mut faults = vec![(503, 0, "".into()), (200, 3, "a".into()), (200, 3, "abd".into())];
    let source = serve(move |path| match path.starts_with("/c0ffee/") {
        true => faults.pop().unwrap_or((200, 3, "abc".into())),
        false => (404, 0, Vec::new()),
    });
    let (dataset, root) = (Dataset { source, ..toy() }, tempfile::tempdir().unwrap());
    assert_eq!(fetch(&dataset, root.path(), None), Ok(dataset.total_bytes()));
    assert!(dataset.status(root.path()).is_complete());
}

#[test]
fn a_server_is_left_alone_for_as_long_as_it_asks_unless_that_is_too_long() {
    let (mut refused, root) = (HashMap::new(), tempfile::tempdir().unwrap());
    let strict = serve(move |path| match refused.insert(path.to_owned(), Instant::now()) {
        None => (429, 1, "1".into()),
        Some(then) if then.elapsed().as_secs() >= 1 => (200, 3, "abc".into()),
        Some(_) => (403, 0, Vec::new()),
    });
    let closed = serve(|_| (429, 29, "Fri, 01 Jan 2100 00:00:00 GMT".into()));
    assert_refused(fetch(&toy(), root.path(), Some(&closed)), "asks for a wait");
    assert_eq!(fetch(&toy(), root.path(), Some(&strict)), Ok(6));
}

#[test]
fn a_lasting_fault_leaves_nothing_half_written_and_a_second_try_keeps_good_files() {
    let root = tempfile::tempdir().unwrap();
    let broken = serve(|path| (200, 3, if path == "/a" { "abc" } else { "abd" }.into()));
    assert_refused(fetch(&toy(), root.path(), Some(&broken)), "sub/b");
    assert_eq!(toy().status(root.path()), Status { installed: 1, missing: 1, damaged: 0 });
    assert_eq!(fs::read_dir(root.path().join("toy")).unwrap().count(), 1);

    let parent_with_b_alone =
        serve(
            |path| if path == "/toy/sub/b" { (200, 3, "abc".into()) } else { (404, 0, Vec::new()) },
        );
    assert_eq!(fetch(&toy(), root.path(), Some(&parent_with_b_alone)), Ok(6));
}

#[test]
fn a_damaged_file_is_counted_and_replaced_from_a_folder_or_its_parent() {
    let [mirror, root] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let own = mirror.path().join("toy");
    fs::create_dir_all(own.join("sub")).unwrap();
    for path in ["a", "sub/b"] {
        fs::write(own.join(path), "abc").unwrap();
    }
    for from in [&own, mirror.path()] {
        fetch(&toy(), root.path(), from.to_str()).unwrap();
        assert!(toy().status(root.path()).is_complete());
        fs::write(root.path().join("toy/a"), "abd").unwrap();
        assert_eq!(toy().status(root.path()), Status { installed: 1, missing: 0, damaged: 1 });
    }
    fs::write(own.join("a"), "abe").unwrap();
    assert_refused(fetch(&toy(), root.path(), own.to_str()), "SHA-256");
}

#[test]
fn a_manifest_stays_in_its_folder_and_its_digest_follows_its_files() {
    assert_refused(Dataset::parse(&manifest("../b")), "leads out");
    assert_ne!(toy().digest(), Dataset::parse(&manifest("c")).unwrap().digest());
}

#[test]
#[ignore = "needs ../shared"]
fn the_real_data_sets_install_over_http() {
    let url = serve(|path| {
        fs::read(shared(&format!("data{path}")))
            .map_or((404, 0, Vec::new()), |bytes| (200, bytes.len(), bytes))
    });
    for (name, files) in [("collins2019", 102), ("cube-toss", 551)] {
        let manifest =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../mocap_data/{name}.toml"));
        let dataset = Dataset::parse(&fs::read_to_string(manifest).unwrap()).unwrap();
        let root = tempfile::tempdir().unwrap();
        assert_eq!(fetch(&dataset, root.path(), Some(&url)), Ok(dataset.total_bytes()));
        assert_eq!(dataset.status(root.path()), Status { installed: files, ..Status::default() });
    }
}
