use super::*;
use crate::dim3::Dim3;

static SUM: Source = Source {
    file: "src/main.rs",
    function: "sum",
    first_line: 8,
    text: "         {
    part[t] = input[i];
    while stride > 0 {
        if t < stride {
            part[t] += part[t + stride];
        }
    }
}",
};

fn at(source: &'static Source, line: u32, column: u32, width: u32) -> &'static Location {
    Box::leak(Box::new(Location {
        source,
        line,
        column,
        width,
    }))
}

fn source(file: &'static str, text: &'static str) -> &'static Source {
    Box::leak(Box::new(Source {
        file,
        function: "f",
        first_line: 100,
        text,
    }))
}

fn thread(x: usize) -> Option<ThreadId> {
    Some(ThreadId {
        block: Dim3::new(0, 0, 0),
        thread: Dim3::new(x, 0, 0),
    })
}

#[test]
fn a_race_reads_like_rustc() {
    let writer = thread(1).unwrap();
    let finding = Finding::new(
        FindingKind::DataRace,
        "data race on shared `part[1]` in kernel `sum`",
    )
    .also_at(
        at(&SUM, 9, 5, 7),
        Some(writer),
        format!("written by {writer}"),
    )
    .at(
        at(&SUM, 12, 24, 16),
        thread(0),
        "read with no barrier between",
    )
    .help("call `__syncthreads()` after line 9");
    let site = &finding.sites()[0];
    assert_eq!(
        (site.file(), site.line(), site.column()),
        ("src/main.rs", 12, 24)
    );
    assert_eq!(site.thread(), Some(Dim3::new(0, 0, 0)));

    let error = Error::from(finding);
    assert_eq!(format!("{error:?}"), error.to_string());
    assert_eq!(
        error.to_string(),
        "\
error: data race on shared `part[1]` in kernel `sum`
  --> src/main.rs:12:24
   |
 9 |     part[t] = input[i];
   |     ------- written by thread (1, 0, 0) of block (0, 0, 0)
...
12 |             part[t] += part[t + stride];
   |                        ^^^^^^^^^^^^^^^^ read with no barrier between
   |
   = help: call `__syncthreads()` after line 9"
    );
}

#[test]
fn sites_may_lie_in_several_files_or_have_no_text() {
    let finding = Finding::new(FindingKind::InactiveLane, "headline")
        .at(
            at(source("a.rs", "{\n\tlet größe = 値[0];\n}"), 101, 14, 4),
            None,
            "first",
        )
        .also_at(at(&SUM, 9, 15, 500), None, "second")
        .also_at(at(source("b.rs", ""), 1234, 5, 1), None, "third")
        .with_count(3)
        .note("a fact");
    assert_eq!(
        finding.to_string(),
        "\
warning: headline
   --> a.rs:101:14
    |
101 |     let größe = 値[0];
    |                 ^^^^^ first
    |
   ::: src/main.rs:9:15
    |
  9 |     part[t] = input[i];
    |               --------- second
    |
   ::: b.rs:1234:5
    |
    = note: third
    = note: this happened 3 times; one is shown
    = note: a fact"
    );
}

#[test]
fn an_error_shows_its_root_cause_first() {
    let denied = Finding::new(FindingKind::InactiveLane, "one").denied();
    let error = Error::new(denied, [Finding::new(FindingKind::SameValueRace, "two")]);
    assert_eq!(error.kind(), FindingKind::InactiveLane);
    assert_eq!(
        error.to_string(),
        "error: one\n |\n = note: the kernel has `deny(inactive_lane)`\n\nwarning: two"
    );
}

#[test]
fn a_location_gives_its_text_up_to_the_end_of_the_line() {
    let text =
        |line, column, width| at(source("a.rs", "{ é\r\n  ab cd\r\n}"), line, column, width).text();
    assert_eq!(text(100, 3, 1), Some("é"));
    assert_eq!(text(101, 3, 2), Some("ab"));
    assert_eq!(text(101, 3, u32::MAX), Some("ab cd"));
    assert_eq!(text(102, 1, 1), Some("}"));
    for (line, column) in [(99, 1), (103, 1), (101, 0), (101, 8)] {
        assert_eq!(text(line, column, 1), None);
    }
}

#[test]
fn any_text_and_any_locations_render() {
    const PIECES: [&str; 12] = [
        "a", "  ", "\t", "\n", "\r\n", "値", "é", "e\u{301}", "🦀", "\u{202e}", "\u{3000}", "\0",
    ];
    let mut state = 7_u64;
    let mut below = |bound: u32| {
        state = state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (state >> 33) as u32 % bound
    };
    for _ in 0..3000 {
        let text: String = (0..below(12))
            .map(|_| PIECES[below(12) as usize].repeat([1, 1, 2, 90][below(4) as usize]))
            .collect();
        let source = source("a.rs", text.leak());
        let mut finding = Finding::new(FindingKind::Panic, source.text);
        for _ in 0..=below(3) {
            let reach = [4, 200][below(2) as usize];
            let location = at(source, 100 + below(2), below(reach), below(reach));
            finding = finding.also_at(location, None, "the label");
        }
        let rendered = finding.to_string();
        assert!(rendered.contains("a.rs:10"), "{rendered}");
        assert!(rendered.contains("the label"), "{rendered}");
    }
}

#[test]
fn a_finding_is_a_pointer_that_threads_may_share() {
    fn size<T: Clone + Send + Sync + 'static>() -> usize {
        size_of::<T>()
    }
    assert_eq!(size::<Finding>(), size::<usize>());
}
