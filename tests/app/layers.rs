use std::path::Path;

/// From the bottom. A module may use only its own row and those before it.
const LAYERS: &[&[&str]] = &[
    &["platform"],
    &["access"],
    &["operation"],
    &["desk"],
    &["channels", "routines", "transfer"],
    &["catalogue"],
    &["api", "mcp", "oauth", "portal", "web"],
    &["server", "demo"],
    &["cli", "lib", "main"],
];

fn layer(module: &str) -> usize {
    LAYERS.iter().position(|row| row.contains(&module)).unwrap_or_else(|| panic!("{module} is in no layer"))
}

fn check(path: &Path, module: &str) {
    if path.is_dir() {
        return path.read_dir().unwrap().for_each(|entry| check(&entry.unwrap().path(), module));
    }
    for rest in std::fs::read_to_string(path).unwrap().split("crate::").skip(1) {
        let names = rest
            .strip_prefix('{')
            .map_or(rest.split([',', ' ']).next().unwrap(), |list| list.split('}').next().unwrap());
        for name in names.split(',') {
            let used = name.trim().split(|c: char| !c.is_alphanumeric()).next().unwrap();
            assert!(layer(used) <= layer(module), "{} uses {used}, which is above it", path.display());
        }
    }
}

#[test]
fn no_module_uses_one_above_it() {
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("src").read_dir().unwrap() {
        let path = entry.unwrap().path();
        check(&path, path.file_stem().unwrap().to_str().unwrap());
    }
}
