//! The flags that choose stored objects.

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use clap::{ArgGroup, Args, value_parser};
use inlay_cluster::{Client, Discovery, PAGE_SIZE, Selection, Target};
use inlay_policy::settings::Annotations;

use crate::status::Status;
use crate::terminal::Show;
use inlay_tools::diagnostic::Diagnostic;

#[derive(Args)]
#[command(group(ArgGroup::new("which").required(true).multiple(true)))]
pub struct SelectionFlags {
    /// Kinds, as kubectl names them [default: all, with --source or --annotated]
    #[arg(value_name = "KIND", value_delimiter = ',', group = "which")]
    kinds: Vec<String>,
    /// Only objects whose receipt says that they read this one [repeatable]
    #[arg(long, value_name = "KIND/[NAMESPACE/]NAME", group = "which")]
    source: Vec<String>,
    /// Only objects that carry a patch
    #[arg(long, group = "which")]
    annotated: bool,
    /// Only objects with these labels, as for kubectl
    #[arg(short = 'l', long)]
    selector: Option<String>,
    /// The namespace to search [default: the context's; with --source, all]
    #[arg(short, long, value_parser = NonEmptyStringValueParser::new())]
    namespace: Option<String>,
    /// Search every namespace, and cluster-scoped kinds
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// The objects to list in one request
    #[arg(long, value_name = "COUNT", default_value_t = PAGE_SIZE, value_parser = value_parser!(u32).range(1..))]
    chunk_size: u32,
}

impl SelectionFlags {
    /// A kind that cannot be listed is reported, and makes the status a failure.
    pub async fn find(&self, client: &Client, keys: &Annotations) -> Result<(Vec<Target>, Status)> {
        let discovery = Discovery::run(client).await?;
        for (api_version, error) in &discovery.unavailable {
            let message = format!("cannot discover the kinds of {api_version}: {error}");
            Diagnostic::warning(message).show();
        }
        let namespace = match &self.namespace {
            Some(namespace) => namespace,
            None if self.all_namespaces || !self.source.is_empty() => "",
            None => client.default_namespace(),
        };
        let selection = Selection {
            kinds: self.kinds.clone(),
            sources: self.source.clone(),
            annotated: self.annotated,
            label_selector: self.selector.clone(),
            namespace: namespace.to_owned(),
            page_size: self.chunk_size,
        };
        let found = selection.find(client, &discovery, keys).await?;
        for (resource, error) in &found.unlisted {
            Diagnostic::error(format!("cannot list {}: {error}", resource.full_name())).show();
        }
        Ok((
            found.targets,
            Status::failure_if(!found.unlisted.is_empty()),
        ))
    }
}
