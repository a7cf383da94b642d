fn main() {
    // `include_dir!` cannot tell Cargo about the files that it embeds.
    println!("cargo::rerun-if-changed=web");
}
