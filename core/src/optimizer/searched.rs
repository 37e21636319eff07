//! The script that won a search.

use base::Result;
use optimize::Advice;

use super::{Optimized, Optimizer};
use crate::host::{Attempt, Executor, Findings, Request, Search, Variant};

impl Optimizer<'_> {
    /// Gives every attempt too. `request` is that of the aim.
    pub async fn searched(
        &self,
        request: &Request,
        search: &Search<'_, impl Executor>,
    ) -> Result<(Optimized, Findings)> {
        let variant = |picks: &[usize]| {
            let advice = self.advice(picks)?;
            Ok(Variant { document: self.document.edited(&self.written(&advice, None)?.script), advice })
        };
        let request = request.clone().or_at(&super::aim::sizes(&self.goal));
        let findings = search.run(self.document, request, variant).await?;
        let last = self.document.version(self.step)?.clone();
        let none = Advice { entries: Vec::new(), decisions: Vec::new(), last };
        let remark = remark(&findings, &search.device.name());
        Ok((self.written(findings.advice.as_ref().unwrap_or(&none), remark)?, findings))
    }
}

fn remark(Findings { attempts, winner, .. }: &Findings, device: &str) -> Option<String> {
    let best = attempts[*winner].timed.as_ref().ok()?;
    let count = attempts.iter().filter(|attempt| attempt.timed.is_ok()).count();
    let sizes = if best.sizes.is_empty() { String::new() } else { format!(", with {}", best.sizes) };
    let mut said = match (count, *winner, &attempts[*winner].picks) {
        (1, 0, _) => format!("Only the model's favourite was timed on `{device}`{sizes}."),
        (1, ..) => format!("Only this candidate could be timed on `{device}`{sizes}."),
        (_, 0, _) => {
            format!("Of {count} candidates timed on `{device}`{sizes}, none beat the model's favourite.")
        }
        (.., None) => {
            format!("Of {count} candidates timed on `{device}`{sizes}, none beat the kernel as it is.")
        }
        _ => format!("The best of {count} candidates timed on `{device}`{sizes}."),
    };
    let gain = |attempt: Option<&Attempt>, over: &str| {
        let other = attempt.filter(|it| it.picks != attempts[*winner].picks)?.timed.as_ref().ok()?;
        Some(format!("{:.2} times as fast as {over}", other.timing.median / best.timing.median))
    };
    let unchanged = attempts.iter().find(|attempt| attempt.picks.is_none());
    let gains = [gain(attempts.first(), "the model's favourite"), gain(unchanged, "the kernel was")];
    let gains: Vec<String> = gains.into_iter().flatten().collect();
    if !gains.is_empty() {
        said += &format!(" This is {}.", gains.join(", and "));
    }
    Some(said)
}
