//! Sprig's functions that are refused, and why.

pub(crate) fn why_left_out(name: &str) -> Option<&'static str> {
    Some(match name {
        "ago" | "now" | "date" | "dateInZone" | "date_in_zone" | "htmlDate" | "htmlDateInZone" => {
            "it can depend on the clock, so its result does not repeat"
        }
        "dateModify" | "date_modify" => "it hides a bad duration; use mustDateModify",
        "randInt" | "randAlpha" | "randAlphaNum" | "randAscii" | "randNumeric" | "randBytes"
        | "uuidv4" => "it is random, so its result does not repeat; only defaults may call it",
        "shuffle" | "bcrypt" | "htpasswd" | "encryptAES" => {
            "it is random, so its result does not repeat"
        }
        "genCA"
        | "genCAWithKey"
        | "genPrivateKey"
        | "genSelfSignedCert"
        | "genSelfSignedCertWithKey"
        | "genSignedCert"
        | "genSignedCertWithKey"
        | "buildCustomCert" => {
            "keys and certificates do not repeat, and cost too much for an admission deadline"
        }
        "derivePassword" => "it costs too much for an admission deadline",
        "env" | "expandenv" | "getHostByName" => {
            "it depends on the machine, so its result does not repeat"
        }
        _ => return None,
    })
}
