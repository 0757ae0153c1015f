//! "Did you mean".

/// The candidate that `wanted` is most likely a slip for, if any is close.
pub fn nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wanted = wanted.trim_matches(['"', '\'']).to_lowercase();
    let limit = (wanted.len() / 3).max(2);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(wanted.len()) <= limit)
        .map(|candidate| (strsim::osa_distance(&wanted, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= limit)
        .min()
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    #[test]
    fn stray_quotes_do_not_point_to_another_value() {
        assert_eq!(super::nearest("\"1\"", ["0", "1", "all", "-1"]), Some("1"));
    }
}
