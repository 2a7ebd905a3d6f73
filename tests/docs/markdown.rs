//! The parts of the docs that can be tested.

use std::{
    fs,
    path::{Path, PathBuf},
};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

#[derive(Default)]
pub struct Page {
    pub path: PathBuf,
    pub blocks: Vec<Block>,
    pub code_spans: Vec<String>,
    /// Of links and of images.
    pub targets: Vec<String>,
    /// The headings' anchors, as GitHub makes them.
    pub anchors: Vec<String>,
}

pub struct Block {
    /// The page and the line, for a failure's message.
    pub place: String,
    pub language: String,
    /// From `file=PATH` after the language.
    pub file: Option<String>,
    pub text: String,
}

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The README and everything in `docs/`.
pub fn pages() -> Vec<Page> {
    let docs = fs::read_dir(root().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> =
        docs.filter(|path| path.extension().is_some_and(|end| end == "md")).collect();
    paths.push(root().join("README.md"));
    paths.sort();
    paths.iter().map(|path| Page::read(path)).collect()
}

impl Page {
    pub fn read(path: &Path) -> Self {
        let source = fs::read_to_string(path).unwrap();
        let mut page = Self { path: path.into(), ..Self::default() };
        // The text since the last block or heading began.
        let mut text = String::new();
        let mut info = String::new();
        for (event, span) in Parser::new_ext(&source, Options::ENABLE_TABLES).into_offset_iter() {
            match event {
                Event::Start(Tag::CodeBlock(kind)) => {
                    text.clear();
                    info = if let CodeBlockKind::Fenced(info) = kind {
                        info.into_string()
                    } else {
                        String::new()
                    };
                }
                Event::Start(Tag::Heading { .. }) => text.clear(),
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.targets.push(dest_url.into_string());
                }
                Event::Text(more) => text += &more,
                Event::Code(code) => {
                    text += &code;
                    page.code_spans.push(code.into_string());
                }
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&text)),
                Event::End(TagEnd::CodeBlock) => page.blocks.push(Block {
                    place: format!(
                        "{}:{}",
                        path.display(),
                        source[..span.start].matches('\n').count() + 1
                    ),
                    language: info.split(' ').next().unwrap_or_default().into(),
                    file: info.split_once(" file=").map(|(_, file)| file.into()),
                    text: text.clone(),
                }),
                _ => {}
            }
        }
        page
    }
}

fn anchor(heading: &str) -> String {
    let words = heading.to_lowercase().replace(' ', "-");
    words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
}
