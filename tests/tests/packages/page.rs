//! Following a page of the manual, as its reader would.
//!
//! | Block | What is done with it |
//! |---|---|
//! | `sh` | each line is run, and must succeed |
//! | `console` | each line after `$` is run, and must print the lines below it, where `…` stands for anything. It must fail if one of those has `error`, and else succeed |
//! | `rust` that starts with `// path` | it is written to that file |
//! | `diff` that starts with `--- path` | its `-` lines are replaced by its `+` lines in that file |
//!
//! Any other block, such as `sh manual`, is passed over.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// Someone at a shell, who starts in an empty folder.
pub struct Reader<'a> {
    home: PathBuf,
    current: PathBuf,
    shell: &'a dyn Fn(&str) -> Command,
}

impl<'a> Reader<'a> {
    /// Makes the folder `home`. `shell` gives the process for a line.
    pub fn new(home: &Path, shell: &'a dyn Fn(&str) -> Command) -> Self {
        fs::create_dir(home).unwrap();
        Self { home: home.into(), current: home.into(), shell }
    }

    pub fn follow(&mut self, page: &str) {
        let mut events = Parser::new(page);
        let mut commands = 0;
        while let Some(event) = events.next() {
            let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = event else { continue };
            let Some(Event::Text(text)) = events.next() else { panic!("a block is empty") };
            let (first, rest) = text.split_once('\n').unwrap();
            match (language.split(',').next().unwrap(), first.split_once(' ')) {
                ("sh", _) => text.lines().for_each(|line| self.run(line, "")),
                ("console", _) => {
                    for step in format!("\n{text}").split("\n$ ").skip(1) {
                        let (line, expected) = step.split_once('\n').unwrap_or((step, ""));
                        self.run(line, expected);
                        commands += 1;
                    }
                }
                ("rust", Some(("//", path))) => self.write(path, &text),
                ("diff", Some(("---", path))) => self.edit(path, rest),
                _ => {}
            }
        }
        assert!(commands > 0, "the page has no output to compare");
    }

    fn run(&mut self, line: &str, expected: &str) {
        println!("$ {line}");
        if let Some(folder) = line.strip_prefix("cd ") {
            self.current = self.current.join(folder).canonicalize().unwrap();
            return;
        }
        let output = (self.shell)(line).current_dir(&self.current).output().unwrap();
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        print!("{printed}");
        assert_eq!(output.status.success(), !expected.contains("error"), "`{line}` ends with {}", output.status);
        for wanted in expected.lines().filter(|wanted| !wanted.trim().is_empty()) {
            let pattern = wanted.trim().split('…').map(regex_lite::escape).collect::<Vec<_>>().join(".*");
            let pattern = regex_lite::Regex::new(&format!("^{pattern}$")).unwrap();
            assert!(printed.lines().any(|line| pattern.is_match(line.trim())), "`{line}` doesn't print `{wanted}`");
        }
    }

    fn write(&self, path: &str, text: &str) {
        let file = self.home.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    fn edit(&self, path: &str, diff: &str) {
        let side = |sign| diff.split_inclusive('\n').filter_map(|line| line.strip_prefix(sign)).collect::<String>();
        let text = fs::read_to_string(self.home.join(path)).unwrap();
        assert_eq!(text.matches(&side('-')).count(), 1, "{path} should have this once:\n{}", side('-'));
        self.write(path, &text.replace(&side('-'), &side('+')));
    }
}
