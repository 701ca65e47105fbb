//! A formula for a target's size, such as `max(floor($WIDTH / 3), 1)`. The syntax is that of ISF.

use crate::model::UniformValue;
use crate::scene::Named;
use crate::text;

/// The length of the longest formula. This also bounds how deep the parser recurses.
const MAX_BYTES: usize = 200;

/// The name of each function, and the number of its arguments.
const FUNCTIONS: [(&str, usize); 8] =
    [("floor", 1), ("ceil", 1), ("round", 1), ("abs", 1), ("sqrt", 1), ("min", 2), ("max", 2), ("pow", 2)];

#[derive(Clone, Debug, PartialEq)]
pub enum Expression {
    Number(f64),
    /// The picture's `WIDTH` or `HEIGHT`, or one of the scene's uniforms.
    Variable(String),
    /// A function or an operator, with its arguments.
    Call(&'static str, Vec<Expression>),
}

impl Expression {
    pub fn parse(source: &str) -> Result<Self, String> {
        let mut parser = Parser { rest: source.trim_start() };
        if source.len() <= MAX_BYTES
            && let Some(expression) = parser.sum()
            && parser.rest.is_empty()
        {
            return Ok(expression);
        }
        Err(format!("`{}` is not a size, nor a formula such as \"$WIDTH / 2\"", text::shorten(source)))
    }

    pub fn variables(&self) -> Vec<&str> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Variable(name) => vec![name],
            Self::Call(_, arguments) => arguments.iter().flat_map(Self::variables).collect(),
        }
    }

    /// Returns the formula's value. An unknown variable counts as 0.
    pub fn evaluate(&self, picture: [usize; 2], uniforms: &Named<UniformValue>) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Variable(name) => match (name.as_str(), uniforms.get(name)) {
                ("WIDTH", _) => picture[0] as f64,
                ("HEIGHT", _) => picture[1] as f64,
                (_, Some(UniformValue::Numbers(numbers))) => numbers.first().copied().unwrap_or(0.0),
                _ => 0.0,
            },
            Self::Call(name, arguments) => {
                let first = arguments[0].evaluate(picture, uniforms);
                let second = arguments.get(1).map_or(0.0, |argument| argument.evaluate(picture, uniforms));
                call(name, first, second)
            }
        }
    }
}

/// Applies an operator or one of `FUNCTIONS`. A function of one argument ignores `b`.
fn call(name: &str, a: f64, b: f64) -> f64 {
    match name {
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
        "pow" => a.powf(b),
        _ => unreachable!("the parser makes no call to `{name}`"),
    }
}

/// A recursive descent parser. Each method returns `None` at a syntax error.
struct Parser<'a> {
    /// The text that is still to be read. It never starts with white space.
    rest: &'a str,
}

impl Parser<'_> {
    /// Takes a token if it comes next, and returns whether it did.
    fn accept(&mut self, token: &str) -> bool {
        let Some(after) = self.rest.strip_prefix(token) else { return false };
        self.rest = after.trim_start();
        true
    }

    /// Takes a token that must come next.
    fn expect(&mut self, token: &str) -> Option<()> {
        self.accept(token).then_some(())
    }

    fn sum(&mut self) -> Option<Expression> {
        self.left_to_right(["+", "-"], Self::product)
    }

    fn product(&mut self) -> Option<Expression> {
        self.left_to_right(["*", "/"], Self::operand)
    }

    /// Reads operands that are joined by operators of equal precedence.
    fn left_to_right(
        &mut self,
        operators: [&'static str; 2],
        operand: fn(&mut Self) -> Option<Expression>,
    ) -> Option<Expression> {
        let mut left = operand(self)?;
        while let Some(operator) = operators.into_iter().find(|operator| self.accept(operator)) {
            left = Expression::Call(operator, vec![left, operand(self)?]);
        }
        Some(left)
    }

    fn operand(&mut self) -> Option<Expression> {
        if self.accept("-") {
            return Some(Expression::Call("-", vec![Expression::Number(0.0), self.operand()?]));
        }
        if self.accept("(") {
            let inner = self.sum()?;
            self.expect(")")?;
            return Some(inner);
        }
        let ends_word = |next: char| !next.is_ascii_alphanumeric() && !"_.$".contains(next);
        let word = &self.rest[..self.rest.find(ends_word).unwrap_or(self.rest.len())];
        self.accept(word);
        if let Some(name) = word.strip_prefix('$') {
            Some(Expression::Variable(name.to_owned()))
        } else if let Some(&(name, count)) = FUNCTIONS.iter().find(|(name, _)| *name == word) {
            Some(Expression::Call(name, self.arguments(count)?))
        } else {
            text::number(word).ok().map(Expression::Number)
        }
    }

    fn arguments(&mut self, count: usize) -> Option<Vec<Expression>> {
        self.expect("(")?;
        let mut arguments = vec![self.sum()?];
        while arguments.len() < count {
            self.expect(",")?;
            arguments.push(self.sum()?);
        }
        self.expect(")")?;
        Some(arguments)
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
