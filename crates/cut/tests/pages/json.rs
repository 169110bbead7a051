//! Properties of pages of JSON and of JSON Lines.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use weir_cut::Format;
use weir_policy::ViewName;

use crate::arbitrary::{config, document, pointer, reader, space};
use crate::model::Json;
use crate::reassembly::{check_document, check_entries};

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn a_document_reassembles(root in document(), space in space(), reader in reader()) {
        check_document(&reader, &format!("{space}{}{space}", root.spell(space)), None);
    }

    #[test]
    fn a_document_reassembles_around_any_main_part(
        root in document(),
        choices in vec(any::<Index>(), 1..5),
        space in space(),
        reader in reader(),
    ) {
        check_document(&reader, &root.spell(space), Some(&pointer(&root, &choices)));
    }
}

proptest! {
    #![proptest_config(config(80))]

    #[test]
    fn json_lines_reassemble(
        records in vec(document(), 2..8),
        ending in select(&["\n", "\r\n", "\n\n"][..]),
        closed in any::<bool>(),
        reader in reader(),
    ) {
        let lines: Vec<_> = records.iter().map(|record| record.spell(" ")).collect();
        let source = lines.join(ending) + if closed { ending } else { "" };
        let layout = reader.survey(&source, None);
        prop_assert_eq!(layout.items(), Some(records.len()));

        let pages = reader.read(&source, &layout, |cutter| cutter.first(ViewName::Head));
        prop_assert!(pages.iter().all(|seen| seen.page.format == Format::JsonLines));
        let all = Json::array(records);
        check_entries(&reader, &pages, &all, ("", &all), 0);
    }
}
