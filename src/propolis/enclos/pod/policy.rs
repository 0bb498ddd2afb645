//! The NetworkPolicy of the bees' pods, and any other that would undo it.
//! Policies add up, so one that lets a pod out to anywhere that the probe does not try would go unseen.

use serde_json::{Value, json};

pub const MANAGED_BY: (&str, &str) = ("app.kubernetes.io/managed-by", "opencomb");
const PART: &str = "app.kubernetes.io/component";
const BEE: &str = "bee";

pub fn labels(part: &str) -> Value {
    json!({MANAGED_BY.0: MANAGED_BY.1, PART: part})
}

/// With no rule, it lets nothing in or out.
pub fn deny_all() -> Value {
    json!({
        "apiVersion": "networking.k8s.io/v1",
        "kind": "NetworkPolicy",
        "metadata": {"name": "opencomb-bees"},
        "spec": {"podSelector": {"matchLabels": labels(BEE)}, "policyTypes": ["Ingress", "Egress"]},
    })
}

/// The name of the first in a list of policies that lets a bee's pod out.
pub fn leak(policies: &Value) -> Option<&str> {
    let lets_out = |policy: &&Value| {
        !items(&policy["spec"]["egress"]).is_empty() && selects_bees(&policy["spec"]["podSelector"])
    };
    items(&policies["items"]).iter().find(lets_out)?["metadata"]["name"].as_str()
}

fn selects_bees(selector: &Value) -> bool {
    let labels = labels(BEE);
    let holds = |rule: &Value| {
        let label = &labels[rule["key"].as_str().unwrap_or_default()];
        match rule["operator"].as_str() {
            Some("In") => items(&rule["values"]).contains(label),
            Some("NotIn") => !items(&rule["values"]).contains(label),
            Some("DoesNotExist") => label.is_null(),
            _ => !label.is_null(),
        }
    };
    selector["matchLabels"].as_object().into_iter().flatten().all(|(key, value)| labels[key] == *value)
        && items(&selector["matchExpressions"]).iter().all(holds)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_policy_that_selects_a_bee_and_lets_it_out_is_a_leak() {
        let leaks = |selector: Value| {
            let dns = json!({"metadata": {"name": "dns"}, "spec": {"podSelector": selector, "egress": [{}]}});
            leak(&json!({"items": [deny_all(), dns]})) == Some("dns")
        };
        let rule = |operator| json!({"matchExpressions": [{"key": MANAGED_BY.0, "operator": operator, "values": ["opencomb"]}]});
        assert!(
            [json!({}), json!({"matchLabels": labels(BEE)}), rule("In"), rule("Exists")]
                .into_iter()
                .all(leaks)
        );
        assert!(
            ![json!({"matchLabels": {"app": "web"}}), rule("NotIn"), rule("DoesNotExist")]
                .into_iter()
                .any(leaks)
        );
    }
}
