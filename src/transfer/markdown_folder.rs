//! A folder of Markdown files as drafts of articles. A subfolder is a category, and a second import updates the first.

mod page;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use self::page::Page;
use crate::access::Actor;
use crate::desk::attachments::NewAttachment;
use crate::desk::content::assets::{self, Origin};
use crate::desk::content::documents::{self, Document};
use crate::desk::content::drafting::{self, MAX_PER_WORKSPACE};
use crate::desk::content::fields::{ASSET_SCHEME, Values};
use crate::desk::content::revisions::{self, Step};
use crate::desk::content::types::{ARTICLE, CATEGORY};
use crate::desk::uploads::MAX_BYTES;
use crate::platform::Platform;
use crate::platform::error::{Error, Result};
use crate::platform::id::DocumentId;
use crate::platform::markdown;
use crate::platform::store::Tx;
use crate::platform::text::capitalized;

#[derive(Default)]
pub struct Report {
    /// Categories first.
    pub documents: Vec<Document>,
    /// Those whose files say that they are drafts.
    pub drafts: Vec<DocumentId>,
    /// What was left out or left as it was, each with its file.
    pub problems: Vec<(PathBuf, String)>,
}

struct Import<'a> {
    platform: &'a Platform,
    actor: &'a Actor,
    root: PathBuf,
    slugs: HashMap<PathBuf, String>,
}

pub async fn import(platform: &Platform, actor: &Actor, folder: &Path) -> Result<Report> {
    let (mut import, mut report) =
        (Import { platform, actor, root: folder.canonicalize()?, slugs: HashMap::new() }, Report::default());
    let (mut files, mut pages) = (Vec::new(), Vec::new());
    gather(&import.root, &mut files)?;
    if files.is_empty() || files.len() > MAX_PER_WORKSPACE {
        return Err(Error::invalid(
            "path",
            format!("The folder must have 1 to {MAX_PER_WORKSPACE} files that end in .md."),
        ));
    }
    // Every page has its address before any link to it is rewritten.
    for file in files {
        match bytes_of(&file).and_then(|bytes| Page::read(&bytes, name_of(&file))) {
            Err(error) => report.problems.push((file, error.message)),
            Ok(page) => {
                let place = |tx: &Tx| import.document(tx, ARTICLE, &file)?.address(tx, actor, &page.title);
                import.slugs.insert(file.clone(), platform.store.write(place).await?);
                pages.push((file, page));
            }
        }
    }
    let mut articles = Vec::new();
    for (file, Page { title, body, is_draft }) in pages {
        let body = import.relinked(&file, body, &mut report.problems).await?;
        let section = file.ancestors().skip(1).find(|folder| folder.parent() == Some(&import.root));
        let save = |tx: &Tx| {
            let category = section
                .map(|folder| import.write(tx, CATEGORY, folder, json!({"title": name_of(folder)})))
                .transpose()?;
            Ok((
                import.write(
                    tx,
                    ARTICLE,
                    &file,
                    json!({"title": title, "body": body, "category": category.as_ref().map(|it| it.id)}),
                )?,
                category,
            ))
        };
        let (article, category) = platform.store.write(save).await?;
        report.documents.extend(category.filter(|it| report.documents.iter().all(|known| known.id != it.id)));
        report.drafts.extend(is_draft.then_some(article.id));
        articles.push(article);
    }
    report.documents.extend(articles);
    Ok(report)
}

/// Whether all that has happened to it since it was last published is an import's doing.
pub fn is_as_imported(tx: &Tx, document: DocumentId) -> Result<bool> {
    Ok(revisions::of(tx, document)?
        .iter()
        .find(|it| it.step != Step::Import)
        .is_none_or(|it| it.step == Step::Publish))
}

impl Import<'_> {
    fn document(&self, tx: &Tx, kind: &str, path: &Path) -> Result<Document> {
        // With the folder's own name, since two folders may each have a README.md.
        let source = self
            .root
            .parent()
            .and_then(|outer| path.strip_prefix(outer).ok())
            .unwrap_or(path)
            .to_string_lossy();
        let sql = "SELECT id FROM documents WHERE workspace_id = ? AND imported_from = ?";
        if let Some(id) = tx.first(sql, (self.actor.workspace.id, &source), |row| row.get(0))? {
            return documents::find(tx, self.actor, id);
        }
        let document = drafting::create(tx, self.actor, kind, Values::new(), Step::Import)?;
        tx.execute("UPDATE documents SET imported_from = ? WHERE id = ?", (source, document.id))
            .map(|_| document)
    }

    /// A category that has been renamed since keeps its name.
    fn write(&self, tx: &Tx, kind: &str, path: &Path, fields: Value) -> Result<Document> {
        let (mut document, mut fields) =
            (self.document(tx, kind, path)?, serde_json::from_value::<Values>(fields)?);
        fields.retain(|name, value| {
            !value.is_null() && (kind == ARTICLE || !document.draft.contains_key(name))
        });
        document.change(tx, self.actor, fields, Step::Import).map(|()| document)
    }

    /// Links to its neighbours lead to their pages, and its pictures become assets. Nothing outside the folder is read.
    async fn relinked(
        &self,
        file: &Path,
        body: String,
        problems: &mut Vec<(PathBuf, String)>,
    ) -> Result<String> {
        let is_local = |destination: &str| {
            !destination.contains(':') && !destination.starts_with(['#', '/']) && !destination.is_empty()
        };
        let mut links: Vec<_> = markdown::destinations(&body).filter(|it| is_local(it)).collect();
        links.sort();
        links.dedup();
        let mut addresses = HashMap::new();
        for destination in links {
            let name = percent_decode_str(destination.split(['#', '?']).next().unwrap_or_default())
                .decode_utf8_lossy();
            let target = file
                .with_file_name(&*name)
                .canonicalize()
                .ok()
                .filter(|target| target.starts_with(&self.root));
            let address = match target {
                Some(target) if let Some(slug) = self.slugs.get(&target) => Ok(destination
                    .find('#')
                    .map_or(slug.clone(), |start| format!("{slug}{}", &destination[start..]))),
                Some(target) => self.asset(&target).await.map_err(|error| error.message),
                None => Err("It is not in the folder.".to_owned()),
            };
            match address {
                Ok(address) => addresses.extend([(destination, address)]),
                Err(reason) => problems.push((
                    file.to_owned(),
                    format!("The link to {destination} was left as it is. {reason}"),
                )),
            }
        }
        Ok(markdown::relinked(&body, |destination| addresses.get(destination).cloned()))
    }

    async fn asset(&self, path: &Path) -> Result<String> {
        let (content, filename) = (bytes_of(path)?, path.file_name().unwrap_or_default().to_string_lossy());
        let new = NewAttachment {
            filename: Some(&filename),
            content_type: "",
            content_id: None,
            file: self.platform.files.stage(&content)?,
        };
        let added = self.platform.store.write(|tx| assets::add(tx, self.actor, &new, Origin::Import)).await;
        self.platform.files.unstage(&self.platform.store, &[&new.file]).await?;
        Ok(format!("{ASSET_SCHEME}{}", added?.id))
    }
}

/// Hidden folders and links to other places are passed over.
fn gather(folder: &Path, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<std::io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (name, kind) = (entry.file_name().to_string_lossy().to_lowercase(), entry.file_type()?);
        match name.rsplit('.').next() {
            _ if name.starts_with('.') || name == "node_modules" => {}
            _ if kind.is_dir() => gather(&entry.path(), files)?,
            Some("md" | "markdown") if kind.is_file() => files.push(entry.path()),
            _ => {}
        }
    }
    Ok(())
}

fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    let found = fs::metadata(path)?;
    if !found.is_file() || found.len() > MAX_BYTES as u64 {
        return Err(Error::invalid("path", "It is not a file of up to 25 MB."));
    }
    Ok(fs::read(path)?)
}

fn name_of(path: &Path) -> String {
    let name = if path.is_dir() { path.file_name() } else { path.file_stem() };
    capitalized(&name.unwrap_or_default().to_string_lossy().replace(['-', '_'], " "))
}
