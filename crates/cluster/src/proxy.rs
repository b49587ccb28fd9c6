//! Applies `NO_PROXY`, which kube does not read.

use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;
use kube::Config;

/// As in kubectl, `NO_PROXY` does not apply to a kubeconfig's own `proxy-url`.
pub(crate) fn apply_no_proxy(config: &mut Config) {
    let variable = |names: [&str; 2]| {
        let mut values = names
            .into_iter()
            .filter_map(|name| std::env::var(name).ok());
        values.find(|value| !value.is_empty()).unwrap_or_default()
    };
    let from_variable = variable(["HTTPS_PROXY", "https_proxy"]).parse::<Uri>().ok();
    if config.proxy_url == from_variable
        && is_exempt(&config.cluster_url, &variable(["NO_PROXY", "no_proxy"]))
    {
        config.proxy_url = None;
    }
}

/// The matcher lacks three forms that Go has: `*` for addresses, `*.domain` and `host:port`.
fn is_exempt(server: &Uri, no_proxy: &str) -> bool {
    let port = format!(":{}", server.port_u16().unwrap_or(443));
    let entries = Vec::from_iter(no_proxy.split(',').map(|entry| {
        let entry = entry.trim();
        let host = entry.strip_suffix(&port).unwrap_or(entry);
        let domain = host.strip_prefix('*').filter(|it| it.starts_with('.'));
        domain.unwrap_or(host).trim_matches(['[', ']'])
    }));
    let matcher = Matcher::builder().all("http://proxy").no(entries.join(","));
    entries.contains(&"*") || matcher.build().intercept(server).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_forms_of_go_are_understood() {
        for (server, no_proxy, expected) in [
            ("https://10.1.2.3:6443", "", false),
            ("https://10.1.2.3:6443", "*", true),
            ("https://10.1.2.3:6443", "example.com, 10.0.0.0/8", true),
            ("https://10.1.2.3:6443", "10.1.2.3:6443", true),
            ("https://10.1.2.3:6443", "10.1.2.3:443", false),
            ("https://api.example.com", "*.example.com", true),
            ("https://api.example.com", "example.com:443", true),
            ("https://api.example.com", "ample.com", false),
        ] {
            let found = is_exempt(&server.parse().unwrap(), no_proxy);
            assert_eq!(found, expected, "{server} with {no_proxy}");
        }
    }
}
