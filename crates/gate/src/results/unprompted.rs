//! Gets a model's answer for the first page of a result of no known shape.

use std::time::Instant;

use weir_cut::{Cutter, Query};
use weir_events::{ExtractionOrigin, ReceiptId};

use super::Results;
use crate::call::Call;
use crate::decision::PagePlan;
use crate::extraction::ExtractionCall;

impl Results<'_> {
    /// Whether [`Self::answer_unprompted`] would ask the model.
    pub fn would_ask(self, page: &PagePlan) -> bool {
        page.answer_cap.is_some() && self.extractor_for(None).is_ok()
    }

    /// Puts the model's answer in the place of a first page. If there is none, the page says so.
    pub fn answer_unprompted(
        self,
        call: &Call,
        receipt: ReceiptId,
        page: &mut PagePlan,
        text: &[u8],
    ) {
        let Some((terms, cap)) = page.ask.as_mut().zip(page.answer_cap) else { return };
        let Ok(extractor) = self.extractor_for(None) else { return };
        let origin = ExtractionOrigin {
            seam: call.seam,
            route: call.route.clone(),
            tool: call.tool.clone(),
            caller: call.caller.clone(),
            session: call.session.clone(),
            unprompted: true,
            continuation: None,
            result_receipt: Some(receipt.to_string()),
        };
        let cutter = Cutter::new(text, &page.layout, cap);
        let extraction =
            ExtractionCall { gate: self.gate, extractor, terms, origin, asked_at: Instant::now() };
        let Ok(outcome) = extraction.run(self.io, &cutter, &Query::default()) else { return };
        // The result has no annex yet, so the call comes off the terms that are stored with it.
        if !outcome.as_ref().is_err_and(|error| error.is_free()) {
            terms.extraction.calls -= 1;
        }
        match outcome {
            Ok(answer) => page.draft.replace_with_answer(answer.page(&cutter)),
            Err(error) => page.note_failure(error),
        }
    }
}
