//! Where an amount stands on a chart, so that no report has to divide money.

use rust_decimal::Decimal;

use super::amount::round;

/// A chart's axis, which runs from zero to some amount.
#[derive(Debug, Clone, Copy)]
pub struct Axis {
    end: Decimal,
    step: Decimal,
}

impl Axis {
    /// An axis that ends at the largest of `amounts`.
    pub fn tight(amounts: impl IntoIterator<Item = Decimal>) -> Self {
        let end = amounts.into_iter().max().filter(|end| *end > Decimal::ZERO).unwrap_or(Decimal::ONE);
        Self { end, step: end }
    }

    /// An axis that ends on a round amount, after at most five round steps.
    pub fn rounded(amounts: impl IntoIterator<Item = Decimal>) -> Self {
        let tight = Self::tight(amounts);
        let powers = std::iter::successors(Some(Decimal::new(1, 2)), |power| power.checked_mul(Decimal::TEN));
        let mut steps = powers.flat_map(|power| [1, 2, 5].map(|digit| power.saturating_mul(digit.into())));
        let Some(step) = steps.find(|step| step.saturating_mul(5.into()) >= tight.end) else { return tight };
        Self { end: (tight.end / step).ceil().saturating_mul(step), step }
    }

    /// How far along an amount is, from 0 to 100.
    pub fn percent(&self, amount: Decimal) -> Decimal {
        let share = amount.checked_div(self.end).unwrap_or(Decimal::ONE).clamp(Decimal::ZERO, Decimal::ONE);
        round(share * Decimal::ONE_HUNDRED, 2).normalize()
    }

    pub fn ticks(&self) -> impl Iterator<Item = Decimal> {
        std::iter::successors(Some(Decimal::ZERO), |tick| tick.checked_add(self.step).filter(|next| *next <= self.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn steps_are_round_and_cover_every_amount() {
        let ticks =
            |amount: Decimal| Axis::rounded([amount]).ticks().map(|tick| tick.normalize().to_string()).collect();
        let [usual, empty, huge]: [Vec<String>; 3] = [730.into(), Decimal::ZERO, Decimal::MAX].map(ticks);
        assert_eq!(usual, ["0", "200", "400", "600", "800"]);
        assert_eq!(empty.last().unwrap(), "1");
        assert!(huge.len() <= 6);
        assert_eq!(Axis::rounded([730.into()]).percent(200.into()), 25.into());
    }
}
