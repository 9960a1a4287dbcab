//! Rebuilds the program when a file that it embeds is added, changed or removed.

fn main() {
    println!("cargo::rerun-if-changed=fixtures");
    println!("cargo::rerun-if-changed=mocap_data");
}
