//! A formula for a target's size, such as `max(floor($WIDTH / 3), 1)`. The syntax is that of ISF.

use super::values::Named;
use crate::model::UniformValue;
use crate::text;

/// Also bounds how deep it nests.
const MOST_BYTES: usize = 200;
const FUNCTIONS: [(&str, usize); 8] =
    [("floor", 1), ("ceil", 1), ("round", 1), ("abs", 1), ("sqrt", 1), ("min", 2), ("max", 2), ("pow", 2)];

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Number(f64),
    /// `WIDTH` or `HEIGHT` of the picture, or one of the scene's uniforms.
    Variable(String),
    /// A function or an operator.
    Call(&'static str, Vec<Expression>),
}

impl Expression {
    pub fn parse(source: &str) -> Result<Self, String> {
        let mut parser = Parser(source.trim_start());
        let parsed = if source.len() <= MOST_BYTES { parser.sum().filter(|_| parser.0.is_empty()) } else { None };
        parsed.ok_or_else(|| format!("`{}` is not a size, nor a formula such as \"$WIDTH / 2\"", text::shorten(source)))
    }

    pub fn variables(&self) -> Vec<&str> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Variable(name) => vec![name],
            Self::Call(_, arguments) => arguments.iter().flat_map(Self::variables).collect(),
        }
    }

    pub fn evaluate(&self, picture: [usize; 2], uniforms: &Named<UniformValue>) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Variable(name) => match (&name[..], uniforms.get(name)) {
                ("WIDTH", _) => picture[0] as f64,
                ("HEIGHT", _) => picture[1] as f64,
                (_, Some(UniformValue::Numbers(numbers))) => numbers.first().copied().unwrap_or(0.0),
                _ => 0.0,
            },
            Self::Call(name, arguments) => {
                let [a, b] =
                    [0, 1].map(|at| arguments.get(at).map_or(0.0, |argument| argument.evaluate(picture, uniforms)));
                match *name {
                    "+" => a + b,
                    "-" => a - b,
                    "*" => a * b,
                    "/" => a / b,
                    "floor" => a.floor(),
                    "ceil" => a.ceil(),
                    "round" => a.round(),
                    "abs" => a.abs(),
                    "sqrt" => a.sqrt(),
                    "min" => a.min(b),
                    "max" => a.max(b),
                    _ => a.powf(b),
                }
            }
        }
    }
}

/// Holds what is left, with no white space before it.
struct Parser<'a>(&'a str);

impl Parser<'_> {
    fn accept(&mut self, sign: &str) -> bool {
        self.0.strip_prefix(sign).map(|rest| self.0 = rest.trim_start()).is_some()
    }

    fn chain(&mut self, signs: [&'static str; 2], operand: fn(&mut Self) -> Option<Expression>) -> Option<Expression> {
        let mut left = operand(self)?;
        while let Some(sign) = signs.into_iter().find(|sign| self.accept(sign)) {
            left = Expression::Call(sign, vec![left, operand(self)?]);
        }
        Some(left)
    }

    fn sum(&mut self) -> Option<Expression> {
        self.chain(["+", "-"], |parser| parser.chain(["*", "/"], Self::operand))
    }

    fn operand(&mut self) -> Option<Expression> {
        if self.accept("-") {
            return Some(Expression::Call("-", vec![Expression::Number(0.0), self.operand()?]));
        } else if self.accept("(") {
            return self.sum().filter(|_| self.accept(")"));
        }
        let length = self.0.find(|c: char| !c.is_ascii_alphanumeric() && !"_.$".contains(c)).unwrap_or(self.0.len());
        let word = &self.0[..length];
        self.accept(word);
        if let Some(name) = word.strip_prefix('$') {
            return Some(Expression::Variable(name.to_owned()));
        }
        let Some(&(name, count)) = FUNCTIONS.iter().find(|(name, _)| *name == word) else {
            return text::number(word).ok().map(Expression::Number);
        };
        let mut arguments = Vec::new();
        for before in &["(", ","][..count] {
            self.accept(before).then_some(())?;
            arguments.push(self.sum()?);
        }
        self.accept(")").then_some(Expression::Call(name, arguments))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_bind_before_sums_and_variables_are_the_picture_and_the_uniforms() {
        let uniforms = Named(vec![("quality".to_owned(), UniformValue::Numbers(vec![0.5]))]);
        let value = |source| Expression::parse(source).map(|formula| formula.evaluate([100, 50], &uniforms));
        assert_eq!(value(" max(floor($WIDTH / 3.0), 1) - 2 * (1 - -1) - 1"), Ok(28.0));
        assert_eq!(value("$HEIGHT*$quality"), Ok(25.0));
        assert!(["", "WIDTH", "1 +", "min(1)", "(1", "1 2"].into_iter().all(|source| value(source).is_err()));
    }
}
