//! Polynomials with integer coefficients.

use std::cmp::{Ordering, Reverse};
use std::ops::{Add, Mul, Sub};
use std::rc::Rc;

use smallvec::SmallVec;

/// A quantity that the analysis cannot reduce further. Zero is no atom.
pub type Atom = u32;

/// Factors in falling order, padded with zeros.
type Monomial = [Atom; 4];
type Term = (Monomial, i64);
type Terms = SmallVec<[Term; 6]>;

const MAX_TERMS: usize = 24;

/// A polynomial, or *unknown*, which absorbs every operation.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Poly {
    constant: i64,
    terms: Option<Rc<[Term]>>,
}

impl From<i64> for Poly {
    fn from(constant: i64) -> Self {
        Self { constant, terms: None }
    }
}

impl Poly {
    pub const UNKNOWN: Poly = Poly { constant: i64::MIN, terms: None };
    pub const ZERO: Poly = Poly { constant: 0, terms: None };
    pub const ONE: Poly = Poly { constant: 1, terms: None };

    pub fn atom(atom: Atom) -> Self {
        Self { constant: 0, terms: Some(Rc::new([([atom, 0, 0, 0], 1)])) }
    }

    fn collect(constant: Option<i64>, terms: &mut [Term]) -> Self {
        let Some(mut constant) = constant else { return Self::UNKNOWN };
        terms.sort_unstable_by_key(|term| Reverse(term.0));
        let mut count = 0;
        for at in 0..terms.len() {
            let (monomial, coefficient) = terms[at];
            let slot = match &mut terms[..count] {
                _ if monomial[0] == 0 => &mut constant,
                [.., last] if last.0 == monomial => &mut last.1,
                merged => {
                    count -= usize::from(merged.last().is_some_and(|last| last.1 == 0));
                    terms[count] = (monomial, coefficient);
                    count += 1;
                    continue;
                }
            };
            let Some(sum) = slot.checked_add(coefficient) else { return Self::UNKNOWN };
            *slot = sum;
        }
        count -= usize::from(terms[..count].last().is_some_and(|last| last.1 == 0));
        if count > MAX_TERMS || constant == i64::MIN {
            return Self::UNKNOWN;
        }
        Self { constant, terms: (count > 0).then(|| Rc::from(&terms[..count])) }
    }

    /// A known polynomial times a number other than zero.
    fn scaled(&self, factor: i64) -> Self {
        let fits = self.raw_terms().iter().all(|term| term.1.checked_mul(factor).is_some());
        let scale = |terms: &Rc<[Term]>| {
            terms.iter().map(|&(monomial, coefficient)| (monomial, coefficient * factor)).collect()
        };
        match self.constant.checked_mul(factor) {
            Some(constant) if fits && constant != i64::MIN => Self { constant, terms: self.terms.as_ref().map(scale) },
            _ => Self::UNKNOWN,
        }
    }

    pub fn is_known(&self) -> bool {
        self.constant != i64::MIN
    }

    pub fn constant(&self) -> Option<i64> {
        (self.terms.is_none() && self.is_known()).then_some(self.constant)
    }

    /// The part without atoms.
    pub fn offset(&self) -> i64 {
        self.constant
    }

    fn raw_terms(&self) -> &[Term] {
        self.terms.as_deref().unwrap_or(&[])
    }

    /// Each term but the constant, as its factors and its coefficient.
    pub fn terms(&self) -> impl Iterator<Item = (&[Atom], i64)> {
        self.raw_terms().iter().map(|(monomial, coefficient)| (factors(monomial), *coefficient))
    }

    fn all_terms(&self) -> impl Iterator<Item = Term> {
        self.raw_terms().iter().copied().chain((self.constant != 0).then_some(([0; 4], self.constant)))
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.terms().flat_map(|(factors, _)| factors.iter().copied())
    }

    pub fn mentions(&self, atom: Atom) -> bool {
        self.atoms().any(|other| other == atom)
    }

    /// The atom and its coefficient, if that is the only term beside the constant.
    pub fn single(&self) -> Option<(Atom, i64)> {
        match self.raw_terms() {
            [([atom, 0, ..], coefficient)] => Some((*atom, *coefficient)),
            _ => None,
        }
    }

    /// Known to be equal. Two unknowns are not.
    pub fn same(&self, other: &Poly) -> bool {
        self.is_known() && self == other
    }

    /// `self - other`, if that is a number.
    pub fn distance(&self, other: &Poly) -> Option<i64> {
        (self.is_known() && other.is_known() && self.terms == other.terms)
            .then(|| self.constant.checked_sub(other.constant))?
    }

    pub fn plus(&self, step: i64) -> Poly {
        match self.constant.checked_add(step) {
            Some(constant) if self.is_known() && constant != i64::MIN => Poly { constant, terms: self.terms.clone() },
            _ => Self::UNKNOWN,
        }
    }

    pub fn times(&self, factor: i64) -> Poly {
        self * &Poly::from(factor)
    }

    /// The quotient by a one-term divisor that leaves no remainder.
    pub fn divide(&self, divisor: &Poly) -> Option<Poly> {
        if *divisor == Self::ONE && self.is_known() {
            return Some(self.clone());
        }
        let mut divisors = divisor.all_terms();
        let (Some((by, scale)), None, true) = (divisors.next(), divisors.next(), self.is_known() && divisor.is_known())
        else {
            return None;
        };
        let quotient = |(monomial, coefficient): Term| {
            (coefficient.checked_rem(scale)? == 0).then_some((without(monomial, factors(&by))?, coefficient / scale))
        };
        Some(Self::collect(Some(0), &mut self.all_terms().map(quotient).collect::<Option<Terms>>()?))
    }

    /// `(slope, rest)` such that `self = slope * atom + rest`, if it is linear in `atom`.
    pub fn split(&self, atom: Atom) -> Option<(Poly, Poly)> {
        let (mut slope, mut rest) = (Terms::new(), Terms::new());
        for &(monomial, coefficient) in self.raw_terms() {
            match without(monomial, &[atom]) {
                Some(reduced) if reduced.contains(&atom) => return None,
                Some(reduced) => slope.push((reduced, coefficient)),
                None => rest.push((monomial, coefficient)),
            }
        }
        Some((Self::collect(Some(0), &mut slope), Self::collect(Some(self.constant), &mut rest)))
    }

    /// The sign when all atoms are positive and those that are `large` outgrow any number.
    pub fn likely_sign(&self, large: impl Fn(Atom) -> bool) -> Option<Ordering> {
        if !self.is_known() {
            return None;
        }
        let outgrown = |term: &Term| {
            self.raw_terms().iter().any(|other| {
                without(other.0, factors(&term.0)).is_some_and(|extra| factors(&extra).iter().any(|&atom| large(atom)))
            })
        };
        let mut signs = self.all_terms().filter(|term| !outgrown(term)).map(|term| term.1.cmp(&0));
        let first = signs.next().unwrap_or(Ordering::Equal);
        signs.all(|sign| sign == first).then_some(first)
    }

    /// Above zero whenever all atoms are.
    pub fn is_positive(&self) -> bool {
        self.is_known() && *self != Self::ZERO && self.all_terms().all(|term| term.1 > 0)
    }
}

fn factors(monomial: &Monomial) -> &[Atom] {
    &monomial[..monomial.iter().position(|&atom| atom == 0).unwrap_or(monomial.len())]
}

fn without(mut monomial: Monomial, divisors: &[Atom]) -> Option<Monomial> {
    for &divisor in divisors {
        let at = monomial.iter().position(|&atom| atom == divisor)?;
        monomial = std::array::from_fn(|index| monomial.get(index + usize::from(index >= at)).copied().unwrap_or(0));
    }
    Some(monomial)
}

fn product(a: Term, b: Term) -> Option<Term> {
    let (left, right) = (factors(&a.0), factors(&b.0));
    let mut monomial = a.0;
    monomial.get_mut(left.len()..left.len() + right.len())?.copy_from_slice(right);
    monomial.sort_unstable_by(|x, y| y.cmp(x));
    Some((monomial, a.1.checked_mul(b.1)?))
}

impl Add for &Poly {
    type Output = Poly;

    fn add(self, other: &Poly) -> Poly {
        match (&self.terms, &other.terms) {
            _ if !self.is_known() || !other.is_known() => Poly::UNKNOWN,
            (_, None) => self.plus(other.constant),
            (None, _) => other.plus(self.constant),
            (Some(a), Some(b)) => {
                let mut terms = Terms::from_slice(a);
                terms.extend_from_slice(b);
                Poly::collect(self.constant.checked_add(other.constant), &mut terms)
            }
        }
    }
}

impl Sub for &Poly {
    type Output = Poly;

    fn sub(self, other: &Poly) -> Poly {
        if !self.is_known() || !other.is_known() {
            return Poly::UNKNOWN;
        }
        if other.terms.is_none() {
            return self.plus(-other.constant);
        }
        if let Some(distance) = self.distance(other) {
            return Poly::from(distance);
        }
        let mut terms = Terms::from_slice(self.raw_terms());
        terms.extend(other.raw_terms().iter().map(|&(monomial, coefficient)| (monomial, coefficient.wrapping_neg())));
        Poly::collect(self.constant.checked_sub(other.constant), &mut terms)
    }
}

impl Mul for &Poly {
    type Output = Poly;

    fn mul(self, other: &Poly) -> Poly {
        match (self.constant(), other.constant()) {
            (Some(0), _) | (_, Some(0)) => Poly::ZERO,
            _ if !self.is_known() || !other.is_known() => Poly::UNKNOWN,
            (Some(a), Some(b)) => a.checked_mul(b).map_or(Poly::UNKNOWN, Poly::from),
            (Some(1), _) => other.clone(),
            (_, Some(1)) => self.clone(),
            (Some(factor), _) => other.scaled(factor),
            (_, Some(factor)) => self.scaled(factor),
            _ if self.raw_terms().len() * other.raw_terms().len() > MAX_TERMS => Poly::UNKNOWN,
            _ => {
                let mut terms = Terms::new();
                for a in self.all_terms() {
                    for b in other.all_terms() {
                        let Some(term) = product(a, b) else { return Poly::UNKNOWN };
                        terms.push(term);
                    }
                }
                Poly::collect(Some(0), &mut terms)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flattened_indices_cancel() {
        let (n, m) = (Poly::atom(1), Poly::atom(2));
        let last = &(&n.plus(-1) * &m) + &m.plus(-1);
        assert_eq!(last.distance(&(&n * &m)), Some(-1));
        assert_eq!((&n * &m).times(8).divide(&m.times(4)), Some(n.times(2)));
        assert_eq!(n.plus(1).divide(&Poly::from(2)), None);
    }

    #[test]
    fn a_product_outgrows_its_factor_but_not_a_stranger() {
        let (n, m, k) = (Poly::atom(1), Poly::atom(2), Poly::atom(3));
        assert_eq!((&(&n * &m) - &n.times(5)).likely_sign(|_| true), Some(Ordering::Greater));
        assert_eq!((&(&n * &m) - &k).likely_sign(|_| true), None);
    }

    #[test]
    fn overflow_is_unknown_and_equals_nothing() {
        let huge = Poly::from(i64::MAX).times(2);
        assert!(!huge.same(&huge));
        assert!(!(&huge - &huge).is_known());
    }
}
