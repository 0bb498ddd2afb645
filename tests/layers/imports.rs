//! Works out which file imports which, by following each path to the file that defines its item.
//! It never sees a method call, which names no path.

use std::collections::BTreeSet;

use crate::modules::{Modules, Path, join};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Import {
    pub from: Path,
    pub to: Path,
    /// As the source spells it.
    pub written: String,
}

pub fn find(modules: &Modules) -> BTreeSet<Import> {
    let mut imports = BTreeSet::new();
    for (path, module) in modules {
        let used = module.uses.iter().flat_map(|used| [(&used.path, Kind::Module), (&used.path, Kind::Item)]);
        for (written, kind) in used.chain(module.named.iter().map(|path| (path, Kind::Item))) {
            let mut resolver = Resolver { modules, open: Vec::new(), exporters: Vec::new() };
            let Some(target) = resolver.resolve(path, written, kind) else { continue };
            // A file may name the folders that hold it, and take a sibling's item by way of their `mod.rs`.
            let mut reached = resolver.exporters;
            reached.push(target.module.clone());
            reached.retain(|module| !path.starts_with(module));
            reached.extend((target.kind == Kind::Item).then_some(target.module));
            for to in reached.iter().map(|module| &modules[module].file).filter(|to| **to != module.file) {
                imports.insert(Import {
                    from: module.file.clone(),
                    to: to.clone(),
                    written: written.join("::"),
                });
            }
        }
    }
    imports
}

/// A module and a function may have the same name.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Module,
    Item,
}

/// A module, or an item that it defines.
struct Target {
    module: Path,
    kind: Kind,
}

struct Resolver<'a> {
    modules: &'a Modules,
    /// The look-ups under way, since `use anyhow::anyhow` leads back to itself.
    open: Vec<(Path, Kind)>,
    /// The modules whose re-exports were followed.
    exporters: Vec<Path>,
}

impl Resolver<'_> {
    /// Nothing for a local variable, or for a path that ends in another crate.
    fn resolve(&mut self, from: &Path, path: &[String], kind: Kind) -> Option<Target> {
        let mut module = from.clone();
        for (index, name) in path.iter().enumerate() {
            match name.as_str() {
                "crate" => module.clear(),
                "super" => drop(module.pop()),
                "self" => {}
                _ if index + 1 == path.len() => return self.look_up(from, &module, name, kind),
                _ => match self.look_up(from, &module, name, Kind::Module) {
                    Some(next) => module = next.module,
                    // As in `Type::method`.
                    None => return self.look_up(from, &module, name, Kind::Item),
                },
            }
        }
        Some(Target { module, kind: Kind::Module })
    }

    /// What `name` means in `module`, as the module `from` sees it.
    fn look_up(&mut self, from: &Path, module: &Path, name: &str, kind: Kind) -> Option<Target> {
        let scope = &self.modules[module];
        let child = join(module, name);
        if kind == Kind::Module && self.modules.contains_key(&child) {
            return Some(Target { module: child, kind });
        }
        let own_item = (kind == Kind::Item).then(|| Target { module: module.clone(), kind });
        if scope.defined.contains(name) && own_item.is_some() {
            return own_item;
        }
        if self.open.contains(&(child.clone(), kind)) {
            return None;
        }
        self.open.push((child, kind));
        let known = self.exporters.len();
        let found = self.follow_uses(from, module, name, kind);
        self.open.pop();
        if found.is_some() {
            self.exporters.push(module.clone());
            return found;
        }
        self.exporters.truncate(known);
        let is_imported = scope.uses.iter().any(|used| used.name.as_deref() == Some(name));
        own_item.filter(|_| scope.generated.contains(name) && !is_imported)
    }

    fn follow_uses(&mut self, from: &Path, module: &Path, name: &str, kind: Kind) -> Option<Target> {
        let visible =
            self.modules[module].uses.iter().filter(|used| !used.is_private || from.starts_with(module));
        let mut explicit = visible.clone().filter(|used| used.name.as_deref() == Some(name)).peekable();
        if explicit.peek().is_some() {
            return explicit
                .find_map(|used| self.resolve(module, &used.path, kind).filter(|to| to.kind == kind));
        }
        visible.filter(|used| used.name.is_none()).find_map(|glob| {
            let source =
                self.resolve(module, &glob.path, Kind::Module).filter(|to| to.kind == Kind::Module)?;
            self.look_up(module, &source.module, name, kind)
        })
    }
}
