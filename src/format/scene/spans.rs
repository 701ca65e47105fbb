//! Where each value of a scene lies in its text.

use std::ops::Range;

use ron2::ast::{Expr, StructBody, StructField};

use super::Step;

#[derive(Debug)]
pub struct Span {
    pub range: Range<usize>,
    /// The offset of the opening bracket, if the value has one. The closing one is the last byte of `range`.
    pub open: Option<usize>,
    pub items: Vec<Item>,
}

/// A field, map entry or list element.
#[derive(Debug)]
pub struct Item {
    pub key: Option<String>,
    pub start: usize,
    /// Past the value, and past any `Some(..)` around it.
    pub end: usize,
    pub comma: Option<usize>,
    pub value: Span,
}

impl Span {
    pub fn index_of(&self, step: &Step) -> Option<usize> {
        let keyed = |name: &str| self.items.iter().position(|item| item.key.as_deref() == Some(name));
        match step {
            Step::Field(name) => keyed(name),
            Step::Key(name) => keyed(name),
            Step::Index(index) => (*index < self.items.len()).then_some(*index),
        }
    }

    /// Where the value at `address` starts, or for an entry of a map, its name.
    pub fn offset_of(&self, address: &[Step]) -> usize {
        let name = match address.split_last() {
            Some((key @ Step::Key(_), around)) => {
                let map = self.walk(around).0;
                map.index_of(key).map(|index| map.items[index].start)
            }
            _ => None,
        };
        name.unwrap_or(self.walk(address).0.range.start)
    }

    /// The deepest value along `address`, and the steps that are not written.
    pub fn walk<'a>(&self, address: &'a [Step]) -> (&Self, &'a [Step]) {
        match address.first().and_then(|step| self.index_of(step)) {
            Some(index) => self.items[index].value.walk(&address[1..]),
            None => (self, address),
        }
    }
}

pub fn parse(text: &str) -> Option<Span> {
    // ron2 refuses `.5` and `1.`, which ron takes. Only offsets are wanted, so every point can be a digit.
    ron2::ast::parse_document(&text.replace('.', "0")).ok()?.value.as_ref().map(|root| convert(root, text))
}

fn convert(expr: &Expr, text: &str) -> Span {
    let element =
        |expr: &Expr, comma: Option<&ron2::error::Span>| item(None, expr.span().start_offset, expr, comma, text);
    let fields = |fields: &[StructField]| {
        let field = |f: &StructField| {
            item(Some(f.name.name.to_string()), f.name.span.start_offset, &f.value, f.comma.as_ref(), text)
        };
        fields.iter().map(field).collect()
    };
    let range = expr.span().start_offset..expr.span().end_offset;
    let (open, items) = match expr {
        Expr::Option(option) if option.value.is_some() => {
            return convert(&option.value.as_ref().expect("checked").expr, text);
        }
        Expr::Unit(_) => (Some(range.start), Vec::new()),
        Expr::Seq(list) => (Some(range.start), list.items.iter().map(|i| element(&i.expr, i.comma.as_ref())).collect()),
        Expr::Tuple(tuple) => {
            (Some(range.start), tuple.elements.iter().map(|e| element(&e.expr, e.comma.as_ref())).collect())
        }
        Expr::AnonStruct(body) => (Some(range.start), fields(&body.fields)),
        Expr::Struct(named) => match &named.body {
            Some(StructBody::Fields(body)) => (Some(body.open_brace.start_offset), fields(&body.fields)),
            Some(StructBody::Tuple(body)) => (Some(body.open_paren.start_offset), Vec::new()),
            None => (None, Vec::new()),
        },
        Expr::Map(map) => {
            let entries = map.entries.iter().map(|entry| {
                let key = ron::from_str(&text[entry.key.span().start_offset..entry.key.span().end_offset]).ok();
                item(key, entry.key.span().start_offset, &entry.value, entry.comma.as_ref(), text)
            });
            (Some(range.start), entries.collect())
        }
        _ => (None, Vec::new()),
    };
    Span { range, open, items }
}

fn item(key: Option<String>, start: usize, value: &Expr, comma: Option<&ron2::error::Span>, text: &str) -> Item {
    Item {
        key,
        start,
        end: value.span().end_offset,
        comma: comma.map(|comma| comma.start_offset),
        value: convert(value, text),
    }
}
