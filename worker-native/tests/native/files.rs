//! What the program leaves on disk.
#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use loopscope_core::device::npy;
use tempfile::TempDir;

use crate::{Finished, SCALE, finish, program};

const RUN: &str = "run s.py --backend interp --param n=2000";

/// A folder that holds the script `s.py`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        fs::write(folder.path("s.py"), SCALE).unwrap();
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn run(&self, arguments: &str) -> Finished {
        finish(program(arguments).current_dir(&self.0), "")
    }

    /// Runs a line of shell in which `$0` is the program.
    fn shell(&self, line: &str) -> Finished {
        finish(
            Command::new("sh").args(["-c", line, env!("CARGO_BIN_EXE_loopscope")]).current_dir(&self.0),
            "",
        )
    }

    fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names: Vec<_> = entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    #[track_caller]
    fn holds_outputs(&self, name: &str) {
        assert_eq!(npy::read(name, &fs::read(self.path(name)).unwrap()).unwrap()["out"].shape, [2000]);
    }
}

#[test]
fn a_write_that_fails_leaves_the_file_as_it_was() {
    let folder = Folder::new();
    let script = format!("{}{}", SCALE.replace(", 4,", ", ls.choose(4, 8),"), "# padding\n".repeat(400));
    fs::write(folder.path("s.py"), &script).unwrap();
    fs::write(folder.path("keep"), "good").unwrap();
    for arguments in [
        format!("{RUN} --outputs keep"),
        format!("{RUN} --outputs new"),
        "tune s.py --backend interp --param n=8 --samples 1 --write".to_owned(),
    ] {
        folder.shell(&format!(r#"ulimit -f 2; "$0" {arguments}"#)).with_status(2).says("cannot write");
        assert_eq!((folder.text("s.py"), folder.text("keep")), (script.clone(), "good".to_owned()));
        assert_eq!(folder.names(), ["keep", "s.py"]);
    }
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_the_links_to_it() {
    let folder = Folder::new();
    fs::create_dir(folder.path("sub")).unwrap();
    fs::write(folder.path("old.npz"), "").unwrap();
    fs::set_permissions(folder.path("old.npz"), Permissions::from_mode(0o604)).unwrap();
    for (target, mode) in [("old.npz", 0o604), ("new.npz", 0o640)] {
        symlink(format!("../{target}"), folder.path("sub").join(target)).unwrap();
        folder.shell(&format!(r#"umask 027; "$0" {RUN} --outputs sub/{target}"#)).with_status(0);
        folder.holds_outputs(target);
        assert!(folder.path("sub").join(target).is_symlink());
        assert_eq!(fs::metadata(folder.path(target)).unwrap().permissions().mode() & 0o777, mode);
    }
    assert_eq!(folder.names(), ["new.npz", "old.npz", "s.py", "sub"]);
}

#[test]
fn pipes_devices_and_descriptors_are_written_in_place() {
    let folder = Folder::new();
    for line in [
        format!(r#""$0" {RUN} --outputs /dev/stdout | cat > got.npz"#),
        format!(r#""$0" {RUN} --outputs /dev/stdout > got.npz"#),
        format!(r#"exec 3> a 4< a; rm a; "$0" {RUN} --outputs /dev/fd/3 && cat <&4 > got.npz"#),
        format!(r#"mkfifo pipe; cat pipe > got.npz & "$0" {RUN} --outputs pipe && wait && test -p pipe"#),
    ] {
        folder.shell(&line).with_status(0);
        folder.holds_outputs("got.npz");
        fs::remove_file(folder.path("got.npz")).unwrap();
    }
    folder.run(&format!("{RUN} --outputs /dev/null")).with_status(0);
}

#[test]
fn an_output_is_never_an_input_by_any_path() {
    let folder = Folder::new();
    let script =
        r#"knl = lp.make_kernel("{[i]: 0 <= i < 4}", "a[i] = 1", [lp.GlobalArg("a", np.float32, shape=4)])"#;
    finish(program("run - --backend interp --outputs in.npz").current_dir(&folder.0), script).with_status(0);
    let inputs = fs::read(folder.path("in.npz")).unwrap();
    symlink("s.py", folder.path("soft")).unwrap();
    fs::hard_link(folder.path("s.py"), folder.path("hard")).unwrap();
    for arguments in [
        "run s.py --backend interp --outputs s.py",
        "run s.py --backend interp --outputs ./soft",
        "run soft --backend interp --outputs hard",
        "run - --backend interp --outputs s.py < s.py",
        "run s.py --backend interp --inputs in.npz --outputs ./in.npz",
        "parity s.py --backend interp --markdown soft",
        "parity s.py --backend interp --inputs-beside in.npz --junit in.npz",
        "parity s.py --backend interp --junit report --markdown ./report",
    ] {
        folder.shell(&format!(r#""$0" {arguments}"#)).with_status(2).says("also uses");
    }
    assert_eq!((folder.text("s.py").as_str(), fs::read(folder.path("in.npz")).unwrap()), (SCALE, inputs));
}

#[test]
fn an_output_that_cannot_be_written_is_refused_before_any_work() {
    let folder = Folder::new();
    symlink("loop", folder.path("loop")).unwrap();
    for output in ["absent/out.npz", "absent/", ".", "s.py/out.npz", "loop"] {
        folder
            .run(&format!("run s.py --backend c --device absent --outputs {output}"))
            .with_status(2)
            .says(output);
    }
}

#[test]
fn tune_keeps_an_edit_that_is_made_while_it_runs() {
    let folder = Folder::new();
    let script = SCALE.replace(", 4,", ", ls.choose(4, 8),");
    fs::write(folder.path("s.py"), &script).unwrap();
    fs::write(folder.path("editor"), "echo '# an edit' >> s.py; exec cc \"$@\"").unwrap();
    let tune = "tune s.py --backend c --device 'sh editor' --param n=8 --samples 1 --write";
    folder.run(tune).with_status(2).says("has changed");
    assert!(folder.text("s.py").starts_with(&format!("{script}# an edit\n")));
}

#[test]
fn a_reader_that_has_gone_is_no_failure_and_a_full_device_is_one() {
    let folder = Folder::new();
    for arguments in ["gen s.py --target c", "check s.py --json", &format!("{RUN} --outputs /dev/stdout")] {
        let status = |sink: Stdio| {
            program(arguments)
                .current_dir(&folder.0)
                .stdout(sink)
                .stderr(Stdio::null())
                .status()
                .unwrap()
                .code()
        };
        let (_, closed) = std::io::pipe().unwrap();
        assert_eq!(status(closed.into()), Some(0), "{arguments}");
        if let Ok(full) = File::options().write(true).open("/dev/full") {
            assert_eq!(status(full.into()), Some(2), "{arguments}");
        }
    }
}
