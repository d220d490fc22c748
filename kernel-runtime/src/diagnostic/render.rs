//! Lays a finding out as rustc would.

use annotate_snippets::{
    AnnotationKind, Element, Group, Level, Origin, Padding, Renderer, Snippet,
};

use super::{FindingKind, Site};

/// All that a finding says.
#[derive(Clone)]
pub(super) struct Content {
    pub kind: FindingKind,
    pub is_warning: bool,
    pub message: String,
    /// The site at fault comes first.
    pub sites: Vec<Site>,
    pub remarks: Vec<Remark>,
    pub count: u64,
}

#[derive(Clone)]
pub(super) enum Remark {
    Help(String),
    Note(String),
}

pub(super) fn render(content: &Content, renderer: &Renderer) -> String {
    let level = if content.is_warning {
        Level::WARNING
    } else {
        Level::ERROR
    };
    let count = (content.count > 1).then(|| {
        let count = content.count;
        Level::NOTE.message(format!("this happened {count} times; one is shown"))
    });
    let remarks = content.remarks.iter().map(|remark| match remark {
        Remark::Help(fix) => Level::HELP.message(fix),
        Remark::Note(fact) => Level::NOTE.message(fact),
    });
    let group = Group::with_title(level.primary_title(&content.message))
        .elements(excerpts(&content.sites))
        .elements(count)
        .elements(remarks);
    renderer.render(&[group])
}

/// One excerpt for each function, in the order of the sites. A site with no text gets its address.
fn excerpts(sites: &[Site]) -> Vec<Element<'_>> {
    let mut elements = Vec::new();
    let mut shown = Vec::new();
    for site in sites {
        let source = site.location.source;
        if site.location.span().is_none() {
            let origin = Origin::path(site.file)
                .line(site.line as usize)
                .char_column(site.column as usize);
            if !elements.is_empty() {
                elements.push(Padding.into());
            }
            elements.extend([origin.into(), Padding.into()]);
            if !site.label.is_empty() {
                elements.push(Level::NOTE.message(&site.label).into());
            }
        } else if !shown.contains(&identity(site)) {
            shown.push(identity(site));
            let annotations = sites
                .iter()
                .enumerate()
                .filter(|(_, other)| identity(other) == identity(site))
                .filter_map(|(index, other)| {
                    let kind = match index {
                        0 => AnnotationKind::Primary,
                        _ => AnnotationKind::Context,
                    };
                    let label = Some(other.label.as_str()).filter(|label| !label.is_empty());
                    Some(kind.span(other.location.span()?).label(label))
                });
            let snippet = Snippet::source(source.text)
                .path(source.file)
                .line_start(source.first_line as usize)
                .annotations(annotations);
            elements.push(snippet.into());
        }
    }
    elements
}

/// What tells sources apart. Their addresses don't, since a constant may be emitted many times.
fn identity(site: &Site) -> impl PartialEq + use<> {
    let source = site.location.source;
    (source.file, source.first_line, source.text)
}
