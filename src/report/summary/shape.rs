//! A covariance type in words.

use crate::family::{Shape, Sharing};
use crate::mixture::Model;
use crate::text::{format_count, format_list};

/// One column has only a variance, which is shared or not.
pub fn shape_name(shape: Shape, columns: usize) -> &'static str {
    match (columns, shape.letters()[0]) {
        (1, Sharing::Varying) => "unequal",
        (1, _) => "equal",
        _ => shape.name(),
    }
}

pub fn shape_in_words(model: &Model) -> String {
    let (shape, columns) = (model.shape, model.product.get_covariance_dimension());
    if columns == 1 {
        return format!("{} variances", shape_name(shape, 1));
    }
    if let Some(rank) = shape.get_factor_count() {
        let sharing = match shape {
            Shape::Factor(_) => "each",
            Shape::CommonFactor(_) => "shared; means in their span",
            _ => "shared",
        };
        return format!("{shape} covariance ({} and noise, {sharing})", format_count(rank, "factor"));
    }
    if shape.name() != shape.code() {
        return format!("{} covariance", shape.name());
    }
    let [volume, form, orientation] = shape.letters();
    let parts = [("volume", volume), ("shape", form), ("orientation", orientation)];
    let equal = format_list(parts.iter().filter(|part| part.1 == Sharing::Equal).map(|part| part.0), 3);
    let kind = if form == Sharing::Identity {
        "spherical, "
    } else if orientation == Sharing::Identity {
        "diagonal, "
    } else {
        ""
    };
    format!("{} covariance ({kind}equal {equal})", shape.code())
}
