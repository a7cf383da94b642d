//! A pack as it is on disk, committed or not, less what git ignores and what is secret.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use tenfoot_core::{Error, Result};
use tenfoot_device::config::secrets;
use tenfoot_device::variable;

use crate::access::{Access, HEADING};
use crate::archive::{self, Contents};
use crate::objects::PACKS;

const SECRET_NAMES: [&str; 7] =
    [".envrc", ".netrc", ".pypirc", ".git-credentials", "secrets.conf", ".ssh", ".aws"];
/// A folder that has one of these is results, or a Python environment.
const MARKS_OF_CLUTTER: [&str; 2] = ["results.db", "pyvenv.cfg"];
/// Shorter ones, such as PINs, turn up in files by chance.
const SHORTEST_SECRET: usize = 8;
const LONGEST_SEARCHED: u64 = 4 << 20;

pub struct Snapshot {
    pub(crate) archive: File,
    pub files: usize,
    /// What git would have taken, but looks secret.
    pub withheld: Vec<PathBuf>,
}

impl Snapshot {
    pub fn take(root: &Path, access: &Access) -> Result<Self> {
        let root = &root.canonicalize().map_err(|cause| Error::file(root, cause))?;
        let mut secrets = secrets::of_pack(root)?;
        secrets.extend(variable("TENFOOT_TOKEN").map(|token| ("TENFOOT_TOKEN".into(), token)));
        secrets.extend(
            access.password.iter().chain(&access.token).map(|secret| ("of the lab".into(), secret.clone())),
        );
        let credentials = access.path.as_ref().and_then(|path| path.canonicalize().ok());

        let (names, mut withheld): (Vec<_>, Vec<_>) =
            unignored(root, Path::new(""))?.into_iter().partition(|name| !has_a_secret_name(name));
        let (links, files): (Vec<_>, _) = names.into_iter().partition(|name| root.join(name).is_symlink());
        let mut contents: Contents = files.into_iter().map(|name| (name.clone(), root.join(name))).collect();
        contents.retain(|(_, path)| path.is_file() && Some(path) != credentials.as_ref());
        archive::check(&contents, PACKS.limits)?;
        let mut harmless = Vec::new();
        for (name, path) in contents {
            if is_a_credential(&path, &secrets)? { withheld.push(name) } else { harmless.push((name, path)) }
        }
        let linked = follow(root, &links, &harmless, &mut withheld)?;
        harmless.extend(linked);
        Ok(Self {
            archive: archive::pack(&harmless, PACKS.limits, &std::env::temp_dir())?,
            files: harmless.len(),
            withheld,
        })
    }
}

/// The files that git has or would add, below `root/inner`, whether or not that is in a repository.
fn unignored(root: &Path, inner: &Path) -> Result<Vec<PathBuf>> {
    let (folder, scratch) = (root.join(inner), tempfile::tempdir().map_err(Error::internal)?);
    let git = |options: &[&OsStr], words: &[&str]| {
        let output = Command::new("git").current_dir(&folder).args(options).args(words).output();
        let output = output.map_err(|cause| {
            Error::config(format!("a snapshot needs git, to tell what is ignored: {cause}"))
        })?;
        let complaint = || Error::file(&folder, String::from_utf8_lossy(&output.stderr).trim());
        if output.status.success() { Ok(output.stdout.clone()) } else { Err(complaint()) }
    };
    let list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
    let listed = match git(&[], &list) {
        // A pack in a folder that its repository ignores has only its own rules.
        Ok(listed) if !listed.is_empty() => listed,
        Err(error)
            if folder
                .ancestors()
                .any(|above| above.join(".git/HEAD").exists() || above.join(".git").is_file()) =>
        {
            return Err(error);
        }
        _ => {
            let elsewhere = ["--git-dir".as_ref(), scratch.path().as_os_str(), "--work-tree=.".as_ref()];
            git(&elsewhere, &["init", "--quiet"]).and_then(|_| git(&elsewhere, &list))?
        }
    };
    let (mut names, mut clutter) = (Vec::new(), BTreeMap::new());
    for name in listed.split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
        let name: PathBuf = inner.join(OsStr::from_bytes(name)).components().collect();
        let is_clutter = |above: &Path| {
            *clutter.entry(above.to_owned()).or_insert_with(|| {
                above.ends_with("__pycache__")
                    || MARKS_OF_CLUTTER.iter().any(|mark| root.join(above).join(mark).exists())
            })
        };
        if name == inner || name.ancestors().skip(1).filter(|above| !above.is_empty()).any(is_clutter) {
        } else if root.join(&name).symlink_metadata().is_ok_and(|about| about.is_dir()) {
            // It is a submodule, or a repository of its own.
            names.extend(unignored(root, &name)?);
        } else {
            names.push(name);
        }
    }
    names.sort();
    names.dedup();
    Ok(names)
}

fn has_a_secret_name(name: &Path) -> bool {
    name.iter().map(|part| part.to_string_lossy().to_lowercase()).any(|part| {
        part.starts_with(".env.") || part.ends_with(".env") || SECRET_NAMES.contains(&part.as_str())
    })
}

/// A secret in any other file is an error, since the tests may need that file.
fn is_a_credential(path: &Path, secrets: &BTreeMap<String, String>) -> Result<bool> {
    let failed = |cause| Error::file(path, cause);
    if path.metadata().map_err(failed)?.len() > LONGEST_SEARCHED {
        return Ok(false);
    }
    let Ok(text) = String::from_utf8(std::fs::read(path).map_err(failed)?) else { return Ok(false) };
    let starts_a_key = |line: &str| line.starts_with("-----BEGIN") && line.contains("PRIVATE KEY");
    if text.starts_with(HEADING) || text.lines().any(starts_a_key) {
        return Ok(true);
    }
    match secrets.iter().find(|(_, value)| value.len() >= SHORTEST_SECRET && text.contains(*value)) {
        Some((name, _)) => Err(Error::file(
            path,
            format!("the secret {name} is in it; take it out, or have git ignore the file"),
        )),
        None => Ok(false),
    }
}

/// Links are sent as copies of what they lead to, so far as that is being sent itself.
fn follow(root: &Path, links: &[PathBuf], sent: &Contents, withheld: &mut Vec<PathBuf>) -> Result<Contents> {
    let mut copies = Vec::new();
    for link in links {
        let Ok(target) = root.join(link).canonicalize() else { continue };
        if !target.starts_with(root) {
            return Err(Error::file(
                link,
                "this link leads outside the pack; copy what it leads to, or have git ignore it",
            ));
        }
        let copy = |(_, path): &(PathBuf, PathBuf)| {
            Some((link.join(path.strip_prefix(&target).ok()?).components().collect(), path.clone()))
        };
        let before = copies.len();
        copies.extend(sent.iter().filter_map(copy));
        withheld.extend((copies.len() == before).then(|| link.clone()));
        PACKS.limits.check(copies.len(), 0)?;
    }
    Ok(copies)
}
