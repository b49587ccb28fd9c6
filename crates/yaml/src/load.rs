//! Builds trees from libyaml's events: documents, aliases and merge keys.

use std::collections::BTreeMap;
use std::ops::Range;

use inlay_budget::{Budget, Limit, MAX_NESTING};

use crate::escapes::Respelled;
use crate::events::Events;
use crate::libyaml::{Event, Kind};
use crate::{Content, Entry, Error, Node, Scalar, Style};

/// A node in a list that grows by doubling. It is fixed so that every platform charges the same.
const NODE_BYTES: usize = 128;
/// An anchor's record, and its name in a tree.
const ANCHOR_BYTES: usize = 768;

pub(crate) fn parse(text: &str, budget: &Budget) -> Result<Option<Node>, Error> {
    load(text, budget, |loader| {
        let first = loader.next_filled_document()?;
        match loader.next_filled_document()? {
            None => Ok(first),
            Some(second) => Err(Error::new(
                "a second YAML document starts here; only one is allowed",
            )
            .at(second.span.start)),
        }
    })
}

pub(crate) fn parse_first(text: &str, budget: &Budget) -> Result<Option<Node>, Error> {
    load(text, budget, |loader| {
        Ok(loader.next_document()?.filter(|node| !is_empty(node)))
    })
}

pub(crate) fn parse_all(text: &str, budget: &Budget) -> Result<Vec<Node>, Error> {
    load(text, budget, |loader| {
        std::iter::from_fn(|| loader.next_filled_document().transpose()).collect()
    })
}

fn load<T>(
    text: &str,
    budget: &Budget,
    read: fn(&mut Loader) -> Result<T, Error>,
) -> Result<T, Error> {
    let run = || {
        let source = Respelled::new(text, budget)?;
        read(&mut Loader {
            events: Events::new(&source.text, budget)?,
            source: &source,
            text,
            budget,
            names: BTreeMap::new(),
            anchored: Vec::new(),
            bytes: 0,
            deepest: 0,
        })
    };
    run().map_err(|error| error.located(text))
}

fn is_empty(document: &Node) -> bool {
    matches!(&document.content, Content::Scalar(scalar) if *scalar == Scalar::plain(""))
}

struct Loader<'a> {
    events: Events<'a>,
    source: &'a Respelled<'a>,
    text: &'a str,
    budget: &'a Budget,
    /// Each anchor's latest place in `anchored`.
    names: BTreeMap<String, usize>,
    /// `None` while the node is still being read.
    anchored: Vec<Option<Anchored>>,
    /// The size of all nodes so far.
    bytes: usize,
    /// The deepest nesting since the innermost open anchor.
    deepest: usize,
}

struct Anchored {
    node: Node,
    bytes: usize,
    height: usize,
}

impl Loader<'_> {
    fn next_event(&mut self) -> Result<Event, Error> {
        let original = |offset| self.source.original_offset(offset);
        match self.events.next() {
            Ok(event) => Ok(Event {
                span: original(event.span.start)..original(event.span.end),
                ..event
            }),
            Err(error) => {
                let offset = original(error.offset());
                Err(error.at(offset))
            }
        }
    }

    fn next_document(&mut self) -> Result<Option<Node>, Error> {
        self.names.clear();
        self.anchored.clear();
        let mut root = None;
        loop {
            let event = self.next_event()?;
            match event.kind {
                Kind::StreamStart | Kind::DocumentStart => {}
                Kind::DocumentEnd | Kind::StreamEnd => return Ok(root),
                _ => root = Some(self.node(event)?),
            }
        }
    }

    fn next_filled_document(&mut self) -> Result<Option<Node>, Error> {
        loop {
            match self.next_document()? {
                Some(node) if is_empty(&node) => {}
                other => return Ok(other),
            }
        }
    }

    /// The event that starts the next child; or, at the end of the collection, where that is.
    fn next_child(&mut self, span: &mut Range<usize>) -> Result<Option<Event>, Error> {
        let event = self.next_event()?;
        if !matches!(event.kind, Kind::CollectionEnd | Kind::StreamEnd) {
            return Ok(Some(event));
        }
        // A block collection's end has no width, and lies beyond any comments that follow it.
        if !event.span.is_empty() {
            span.end = event.span.end;
        }
        Ok(None)
    }

    fn node(&mut self, mut event: Event) -> Result<Node, Error> {
        let start = event.span.start;
        match (event.anchor.take(), &event.kind) {
            (Some(name), Kind::Alias) => self.alias(&name).map_err(|error| error.at(start)),
            (Some(name), _) => self.anchored_node(name, event),
            (None, _) => self.fresh_node(event),
        }
    }

    fn fresh_node(&mut self, event: Event) -> Result<Node, Error> {
        let Event { mut span, tag, .. } = event;
        self.deepest = self.deepest.max(self.events.depth());
        let text_bytes = match &event.kind {
            Kind::Scalar(text, _) => text.len() + tag.as_ref().map_or(0, String::len),
            _ => 0,
        };
        self.grow(NODE_BYTES + text_bytes)
            .map_err(|error| error.at(span.start))?;
        let content = match event.kind {
            Kind::Scalar(text, style) => {
                span = scalar_span(self.text, span, style);
                Content::Scalar(Scalar { text, style, tag })
            }
            Kind::MappingStart => Content::Mapping(self.entries(&mut span)?),
            _ => Content::Sequence(self.items(&mut span)?),
        };
        Ok(Node { span, content })
    }

    fn grow(&mut self, bytes: usize) -> Result<(), Error> {
        self.budget.allocate(bytes)?;
        self.bytes += bytes;
        Ok(())
    }

    fn items(&mut self, span: &mut Range<usize>) -> Result<Vec<Node>, Error> {
        let mut items = Vec::new();
        while let Some(event) = self.next_child(span)? {
            items.push(self.child(event, span)?);
        }
        Ok(items)
    }

    fn child(&mut self, event: Event, parent: &mut Range<usize>) -> Result<Node, Error> {
        let alias_end = matches!(event.kind, Kind::Alias).then_some(event.span.end);
        let node = self.node(event)?;
        parent.end = parent.end.max(alias_end.unwrap_or(node.span.end));
        Ok(node)
    }

    fn entries(&mut self, span: &mut Range<usize>) -> Result<Vec<Entry>, Error> {
        let mut entries = Vec::new();
        while let Some(event) = self.next_child(span)? {
            let (merges, key_start) = (is_merge_key(&event), event.span.start);
            let key = self.child(event, span)?;
            if !matches!(key.content, Content::Scalar(_)) {
                return Err(Error::new(crate::node::COMPOUND_KEY).at(key_start));
            }
            let event = self.next_event()?;
            let is_list = matches!(event.kind, Kind::SequenceStart);
            let value = self.child(event, span)?;
            if merges {
                self.merge(value, is_list, &mut entries)
                    .map_err(|error| error.at(key_start))?;
            } else {
                let merged = false;
                entries.push(Entry { key, value, merged });
            }
        }
        Ok(entries)
    }

    fn merge(&self, source: Node, may_be_list: bool, into: &mut Vec<Entry>) -> Result<(), Error> {
        match source.content {
            Content::Mapping(entries) => {
                self.budget.allocate(entries.len() * NODE_BYTES)?;
                let merged = true;
                into.extend(entries.into_iter().map(|entry| Entry { merged, ..entry }));
                Ok(())
            }
            // The first map of a list wins, so it goes last.
            Content::Sequence(maps) if may_be_list => {
                let mut maps = maps.into_iter().rev();
                maps.try_for_each(|map| self.merge(map, false, into))
            }
            _ => Err(Error::new("`<<` takes a map or a list of maps")),
        }
    }

    fn anchored_node(&mut self, name: String, event: Event) -> Result<Node, Error> {
        let place = self.anchored.len();
        self.anchored.push(None);
        self.names.insert(name, place);
        let opened = usize::from(!matches!(event.kind, Kind::Scalar(..)));
        let depth = self.events.depth().saturating_sub(opened);
        let bytes_before = self.bytes;
        let deepest_before = std::mem::replace(&mut self.deepest, depth);

        let node = self.fresh_node(event)?;

        let bytes = self.bytes - bytes_before;
        let height = self.deepest - depth;
        self.deepest = self.deepest.max(deepest_before);
        self.budget
            .allocate(bytes + ANCHOR_BYTES)
            .map_err(|limit| Error::from(limit).at(node.span.start))?;
        if let Some(slot) = self.anchored.get_mut(place) {
            *slot = Some(Anchored {
                node: node.clone(),
                bytes,
                height,
            });
        }
        Ok(node)
    }

    fn alias(&mut self, name: &str) -> Result<Node, Error> {
        let place = self.names.get(name);
        let anchored = match place.and_then(|&place| self.anchored.get(place)) {
            Some(Some(anchored)) => anchored,
            Some(None) => return Err(Error::new("this alias stands inside its own anchor")),
            None => {
                return Err(Error::new(
                    "this alias names no earlier anchor; quote a value that starts with `*`",
                ));
            }
        };
        let depth = self.events.depth() + anchored.height;
        if depth > MAX_NESTING {
            return Err(self.budget.exceed(Limit::Nesting).into());
        }
        self.deepest = self.deepest.max(depth);
        self.budget.allocate(anchored.bytes)?;
        self.bytes += anchored.bytes;
        Ok(anchored.node.clone())
    }
}

fn is_merge_key(event: &Event) -> bool {
    let Kind::Scalar(text, style) = &event.kind else {
        return false;
    };
    text == "<<"
        && match event.tag.as_deref() {
            None => *style == Style::Plain,
            Some(tag) => matches!(tag, "!" | "tag:yaml.org,2002:merge"),
        }
}

/// Narrows an event's span to the scalar itself: no anchor or tag, no blank lines after a block.
fn scalar_span(text: &str, span: Range<usize>, style: Style) -> Range<usize> {
    const BLANK: [char; 4] = [' ', '\t', '\r', '\n'];
    let mut source = text.get(span.clone()).unwrap_or_default();
    loop {
        let ends: &[char] = match source.as_bytes().first() {
            Some(b'&' | b'!') => &BLANK,
            Some(b'#') => &['\r', '\n'],
            _ => break,
        };
        let rest = source.trim_start_matches(|c| !ends.contains(&c));
        source = rest.trim_start_matches(BLANK);
    }
    let start = span.end - source.len();
    if matches!(style, Style::Literal | Style::Folded) {
        let content = source.trim_end_matches(BLANK).len();
        let tail = source.get(content..).unwrap_or_default();
        return start..start + content + tail.find(['\r', '\n']).unwrap_or(tail.len());
    }
    start..span.end
}
