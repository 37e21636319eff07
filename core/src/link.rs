//! Playground links.
//!
//! A link's fragment is `v1.LENGTH.DATA`. `DATA` is JSON, compressed with zlib (whose Adler-32 is the
//! checksum) and written in base64url. `LENGTH` counts its characters, which tells a cut link from a
//! damaged one. Readers ignore keys that they do not know, so a new setting needs no new version.

use std::collections::BTreeMap;

use base::{Cause, Diagnostic, Result, Span};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ir::Target;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};
use serde::{Deserialize, Deserializer, Serialize};

const VERSION: u32 = 1;
/// The most bytes that a link may hold once it is unpacked.
const MAX_BYTES: usize = 2 << 20;

/// A script and the settings to open it with. The names of these fields are permanent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Link {
    pub source: String,
    /// What `source` is compared with, if the link is a comparison. Either may then be C.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub other: Option<String>,
    /// The step in view, counted from 0. `None` is the last.
    pub step: Option<usize>,
    #[serde(deserialize_with = "known_target")]
    pub target: Option<Target>,
    /// The page's view.
    pub view: Option<String>,
    /// As the command line names it.
    pub backend: Option<String>,
    /// Whether WebGPU runs the types that it lacks as 32-bit ones.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub narrow: bool,
    /// The names of the run's input files, which a link cannot carry.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// Sizes and other scalar arguments.
    pub params: BTreeMap<String, f64>,
    pub seed: u64,
    /// The release that made the link. [`encode`] writes its own.
    pub release: String,
}

impl Link {
    /// All that the user has written in it.
    pub fn texts(&self) -> (&str, Option<&str>) {
        (&self.source, self.other.as_deref())
    }

    /// The same settings with the texts of another link.
    pub fn with_texts(self, of: &Link) -> Self {
        Self { source: of.source.clone(), other: of.other.clone(), ..self }
    }
}

/// The fragment of a link, without its `#`.
pub fn encode(link: &Link) -> String {
    let mut link = Link { release: env!("CARGO_PKG_VERSION").to_owned(), ..link.clone() };
    // JSON has no spelling for the others.
    link.params.retain(|_, value| value.is_finite());
    let mut json = serde_json::json!(link);
    if let Some(settings) = json.as_object_mut() {
        settings.retain(|_, value| !value.is_null());
    }
    pack(json.to_string().as_bytes())
}

/// The whole address, for the playground at `base`.
pub fn url(base: &str, link: &Link) -> String {
    format!("{}#{}", base.split('#').next().unwrap_or_default(), encode(link))
}

fn pack(json: &[u8]) -> String {
    let data = URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(json, 9));
    format!("v{VERSION}.{}.{data}", data.len())
}

/// The fragment of a URL, unless it has none or an empty one.
pub fn fragment(url: &str) -> Option<&str> {
    url.split_once('#').map(|(_, fragment)| fragment.trim()).filter(|fragment| !fragment.is_empty())
}

/// Reads a whole URL, or its fragment alone. Line breaks in it and punctuation after it do no harm.
pub fn decode(url: &str) -> Result<Link> {
    let text: String = fragment(url).unwrap_or(url).split_whitespace().collect();
    let mut parts = text.splitn(3, '.');
    let version = parts.next().and_then(|version| version.strip_prefix('v')?.parse::<u32>().ok());
    match version {
        Some(VERSION) => {}
        Some(version) if version > VERSION => {
            return Err(error("this link was made by a newer loopscope")
                .hint("reload the page, or update the command"));
        }
        _ => {
            return Err(
                error("this link holds no script").hint("a playground link ends in `#v1.` and a long code")
            );
        }
    }
    let cut = |detail: String| {
        error(&format!("this link is cut short{detail}")).hint("copy all of it, or ask for it again")
    };
    let (Some(length), Some(rest)) = (parts.next(), parts.next()) else { return Err(cut(String::new())) };
    let length: usize = length.parse().map_err(|_| damaged())?;
    if rest.len() < length {
        return Err(cut(format!(": it lacks {} of its characters", length - rest.len())));
    }
    let packed = rest.get(..length).and_then(|data| URL_SAFE_NO_PAD.decode(data).ok()).ok_or_else(damaged)?;
    let json =
        decompress_to_vec_zlib_with_limit(&packed, MAX_BYTES).map_err(|failure| match failure.status {
            TINFLStatus::HasMoreOutput => {
                error(&format!("this link holds more than {} MiB", MAX_BYTES >> 20)).because(Cause::Limit)
            }
            _ => damaged(),
        })?;
    serde_json::from_slice(&json).map_err(|_| damaged())
}

fn error(message: &str) -> Diagnostic {
    Diagnostic::error(Span::NONE, message)
}

fn damaged() -> Diagnostic {
    error("this link is damaged").hint("some of its characters have changed on the way; ask for it again")
}

/// A target that a later release adds must not make its links unreadable here.
fn known_target<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Target>, D::Error> {
    Ok(serde_json::from_value(serde_json::Value::deserialize(deserializer)?).ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Link {
        Link {
            source: "# größer\r\nknl = lp.make_kernel(\"{[i]: 0 <= i < n}\", \"y[i] = a*x[i]\")\n".to_owned(),
            other: Some("for (;;);".to_owned()),
            step: Some(0),
            target: Some(Target::Wgsl),
            view: Some("loops".to_owned()),
            backend: Some("wgpu".to_owned()),
            narrow: true,
            left_out: vec!["a.npy".to_owned()],
            params: [("n".to_owned(), 64.0), ("a".to_owned(), 0.1)].into(),
            seed: u64::MAX,
            release: env!("CARGO_PKG_VERSION").to_owned(),
        }
    }

    fn complaint(url: &str) -> String {
        decode(url).unwrap_err().message.clone()
    }

    #[test]
    fn a_link_survives_the_ways_in_which_it_is_passed_on() {
        let code = encode(&sample());
        let wrapped = format!("{}\n  {}", &code[..30], &code[30..]);
        for url in [
            code.clone(),
            format!("https://example.org/play/?x=1#{code}"),
            format!("(see #{code})."),
            wrapped,
        ] {
            assert_eq!(decode(&url), Ok(sample()), "{url}");
        }
    }

    #[test]
    fn frozen_links_still_open() {
        #[derive(Deserialize)]
        struct Frozen {
            url: String,
            holds: Link,
        }
        let frozen: Vec<Frozen> = serde_json::from_str(include_str!("../../tests/links/v1.json")).unwrap();
        assert!(!frozen.is_empty());
        for Frozen { url, holds } in frozen {
            assert_eq!(decode(&url), Ok(holds));
        }
    }

    #[test]
    fn every_cut_is_named_as_one() {
        let code = encode(&sample());
        for end in 2..code.len() {
            assert!(complaint(&code[..end]).contains("cut short"), "{end}");
        }
    }

    #[test]
    fn no_changed_character_gives_another_script() {
        let code = encode(&sample());
        for at in code.rfind('.').unwrap() + 1..code.len() {
            let changed = format!(
                "{}{}{}",
                &code[..at],
                if &code[at..=at] == "A" { "B" } else { "A" },
                &code[at + 1..]
            );
            assert!(
                decode(&changed).map_or_else(|error| error == damaged(), |link| link == sample()),
                "{at}"
            );
        }
    }

    #[test]
    fn other_links_are_refused_with_their_cause() {
        assert!(complaint("#v2.anything").contains("newer"));
        assert!(complaint("https://example.org/#section").contains("no script"));
        assert!(complaint("https://example.org/").contains("no script"));
        assert_eq!(decode(&pack(&vec![b' '; MAX_BYTES + 1])).unwrap_err().cause, Cause::Limit);
    }
}
