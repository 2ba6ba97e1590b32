use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};

/// A direction, at one byte for each dimension, which ranks as well as four do.
#[derive(Clone)]
pub struct Vector {
    parts: Box<[i8]>,
    /// Brings it to a length of one.
    scale: f32,
}

impl Vector {
    pub fn mean(vectors: impl Iterator<Item = impl Iterator<Item = f32>>) -> Self {
        let sum = vectors.fold(Vec::new(), |sum: Vec<f32>, vector| {
            vector.enumerate().map(|(index, part)| part + sum.get(index).unwrap_or(&0.0)).collect()
        });
        let largest = sum.iter().fold(f32::MIN_POSITIVE, |largest, part| part.abs().max(largest));
        Self::of(sum.iter().map(|part| (part / largest * 127.0).round() as i8).collect())
    }

    pub fn parts(&self) -> impl Iterator<Item = f32> {
        self.parts.iter().map(|part| f32::from(*part) * self.scale)
    }

    /// The cosine: 1 for the same meaning, and near 0 for unrelated ones.
    pub fn likeness(&self, other: &Self) -> f32 {
        dot(&self.parts, &other.parts) as f32 * self.scale * other.scale
    }

    fn of(parts: Box<[i8]>) -> Self {
        Self { scale: 1.0 / (dot(&parts, &parts).max(1) as f32).sqrt(), parts }
    }
}

/// In chunks of a known size, which the compiler turns into wider instructions.
fn dot(a: &[i8], b: &[i8]) -> i32 {
    let plainly =
        |a: &[i8], b: &[i8]| a.iter().zip(b).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum::<i32>();
    let ((a, rest_of_a), (b, rest_of_b)) = (a.as_chunks::<32>(), b.as_chunks::<32>());
    a.iter().zip(b).map(|(a, b)| plainly(a, b)).sum::<i32>() + plainly(rest_of_a, rest_of_b)
}

impl ToSql for Vector {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        self.parts.iter().map(|part| part.cast_unsigned()).collect::<Vec<_>>().to_sql(slot)
    }
}

impl FromSql for Vector {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Ok(Self::of(value.as_blob()?.iter().map(|byte| byte.cast_signed()).collect()))
    }
}
