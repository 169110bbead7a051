//! Streams in each framing, however they are chunked and however little of them is held.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use weir_wire::framing::{Deframer, Framing};

const FRAMINGS: [Framing; 4] =
    [Framing::Sse, Framing::Json, Framing::Ndjson, Framing::AwsEventStream];

/// The events of `stream` and then its unfinished end, from a deframer that holds at most `limit`.
fn split(framing: Framing, stream: &[u8], chunk_bytes: usize, limit: usize) -> Vec<Vec<u8>> {
    let (mut deframer, mut events, mut taken) = (Deframer::new(framing), Vec::new(), Vec::new());
    for chunk in stream.chunks(chunk_bytes) {
        deframer.push(chunk);
        while let Some(piece) = deframer.next_piece() {
            taken.extend(piece.into_bytes());
            events.push(std::mem::take(&mut taken));
        }
        if deframer.pending().len() > limit {
            taken.extend(deframer.take_pending());
            assert!(deframer.pending().len() < 4, "only part of a length may stay");
        }
    }
    events.push([&taken, deframer.pending()].concat());
    events
}

fn aws_message(headers: &[u8], payload: &[u8]) -> Vec<u8> {
    let length = |bytes: usize| u32::try_from(bytes).expect("it is short").to_be_bytes();
    let lengths = [length(16 + headers.len() + payload.len()), length(headers.len())].concat();
    [&lengths[..], b"sum1", headers, payload, b"sum2"].concat()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn an_aws_stream_gives_back_each_payload(
        messages in vec((vec(any::<u8>(), 0..40), vec(any::<u8>(), 0..300)), 0..6),
        chunk_bytes in 1..400_usize,
        limit in 0..400_usize,
    ) {
        let stream: Vec<_> = messages.iter().flat_map(|(headers, payload)| aws_message(headers, payload)).collect();
        let events = split(Framing::AwsEventStream, &stream, chunk_bytes, limit);
        let read: Vec<_> = events.iter().filter_map(|event| Framing::AwsEventStream.data(event)).collect();
        let sent: Vec<_> = messages.iter().map(|(_, payload)| &payload[..]).collect();
        prop_assert_eq!(read, sent);
    }

    #[test]
    fn any_bytes_split_the_same_way_and_none_is_lost(
        stream in vec(prop_oneof![6 => Just(0_u8), 2 => 0..32_u8, 1 => Just(b'\n'), 1 => any::<u8>()], 0..300),
        chunk_bytes in 1..40_usize,
        limit in 0..40_usize,
    ) {
        for framing in FRAMINGS {
            let events = split(framing, &stream, chunk_bytes, limit);
            prop_assert_eq!(&events, &split(framing, &stream, usize::MAX, usize::MAX));
            prop_assert_eq!(&events.concat(), &stream);
            for event in &events {
                prop_assert!(framing.data(event).is_none_or(|data| data.len() <= event.len()));
            }
        }
    }
}

#[test]
fn each_line_is_an_event() {
    let events = split(Framing::Ndjson, b"{}\r\n\n[1]\n2", 3, 1);
    assert_eq!(events, [&b"{}\r\n"[..], b"\n", b"[1]\n", b"2"]);
}

#[test]
fn an_aws_message_whose_lengths_do_not_fit_has_no_data() {
    let whole = aws_message(b"headers", b"{}");
    let mut overlong_headers = whole.clone();
    overlong_headers[7] += 3;
    for broken in [&whole[..whole.len() - 5], &overlong_headers, &[0; 16], &[]] {
        assert_eq!(Framing::AwsEventStream.data(broken), None);
    }
}

#[test]
fn a_label_outranks_the_usual_framing_unless_it_is_vague() {
    for (usual, label, expected) in [
        (Framing::AwsEventStream, "text/event-stream", Framing::Sse),
        (Framing::Sse, "application/x-ndjson", Framing::Ndjson),
        (Framing::Sse, "application/json", Framing::Json),
        (Framing::Ndjson, "application/json", Framing::Ndjson),
        (Framing::AwsEventStream, "application/octet-stream", Framing::AwsEventStream),
    ] {
        assert_eq!(usual.labelled(label), expected, "{label}");
    }
}
