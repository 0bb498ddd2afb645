//! Reads a crate's modules: what each defines, what it imports, and the paths that its code names.
//! It never resolves a path, and leaves out `#[cfg(test)]` code.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};
use syn::visit::{self, Visit};
use syn::{Attribute, ImplItem, Item, ItemMacro, ItemMod, MetaList, UseTree, Visibility};

/// Such as `["cell", "keeper"]`. The crate's root is empty.
pub type Path = Vec<String>;
pub type Modules = BTreeMap<Path, Module>;
/// Gives the text of a file under `src`, if there is one.
pub type Sources<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Default)]
pub struct Module {
    /// The module whose file holds this one: itself, unless it is inline.
    pub file: Path,
    pub defined: BTreeSet<String>,
    /// The words given to macros that stand in the place of items, and so may define them.
    pub generated: BTreeSet<String>,
    pub uses: Vec<Use>,
    /// The paths outside `use` items.
    pub named: BTreeSet<Path>,
}

/// One leaf of a `use` item.
pub struct Use {
    /// The name that it brings in. A glob has none.
    pub name: Option<String>,
    pub path: Path,
    pub is_private: bool,
}

pub fn read(sources: Sources) -> Modules {
    let mut modules = Modules::new();
    let root = syn::parse_file(&sources("main.rs").unwrap()).unwrap();
    add(&mut modules, sources, Path::new(), Path::new(), &root.items);
    modules
}

pub fn join(path: &[String], name: impl ToString) -> Path {
    [path, &[name.to_string()]].concat()
}

fn add(modules: &mut Modules, sources: Sources, path: Path, file: Path, items: &[Item]) {
    let mut reader = Reader { module: Module { file, ..Module::default() }, children: Vec::new() };
    for item in items {
        reader.visit_item(item);
        reader.module.defined.extend(describe(item).0);
        if let Item::Macro(ItemMacro { ident: None, mac, .. }) = item {
            reader.module.generated.extend(mac.tokens.clone().into_iter().map(|token| token.to_string()));
        }
    }
    for child in reader.children {
        let path = join(&path, &child.ident);
        if let Some((_, items)) = &child.content {
            add(modules, sources, path, reader.module.file.clone(), items);
            continue;
        }
        // The only `#[path]` that the sources use names a folder beside the file, under the module's own name.
        let parent = &reader.module.file;
        let is_beside = child.attrs.iter().any(|attribute| attribute.path().is_ident("path"));
        let file = join(&parent[..parent.len() - usize::from(is_beside)], &child.ident);
        let stem = file.join("/");
        let text = sources(&format!("{stem}.rs")).or_else(|| sources(&format!("{stem}/mod.rs")));
        let text = text.unwrap_or_else(|| panic!("src/{stem} has no file"));
        add(modules, sources, path, file, &syn::parse_file(&text).unwrap().items);
    }
    modules.insert(path, reader.module);
}

/// The name that an item defines, unless it is a module, and its attributes.
fn describe(item: &Item) -> (Option<String>, &[Attribute]) {
    let (name, attributes) = match item {
        Item::Const(item) => (Some(&item.ident), &item.attrs),
        Item::Enum(item) => (Some(&item.ident), &item.attrs),
        Item::Fn(item) => (Some(&item.sig.ident), &item.attrs),
        Item::Macro(item) => (item.ident.as_ref(), &item.attrs),
        Item::Static(item) => (Some(&item.ident), &item.attrs),
        Item::Struct(item) => (Some(&item.ident), &item.attrs),
        Item::Trait(item) => (Some(&item.ident), &item.attrs),
        Item::Type(item) => (Some(&item.ident), &item.attrs),
        Item::Impl(item) => (None, &item.attrs),
        Item::Mod(item) => (None, &item.attrs),
        Item::Use(item) => (None, &item.attrs),
        _ => return (None, &[]),
    };
    (name.map(ToString::to_string), attributes)
}

fn is_for_tests(attributes: &[Attribute]) -> bool {
    let lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.filter(|list| list.path.is_ident("cfg")).any(|list| {
        let condition = list.tokens.to_string().replace(' ', "");
        condition == "test" || condition.starts_with("all(test,")
    })
}

struct Reader<'a> {
    module: Module,
    children: Vec<&'a ItemMod>,
}

impl Reader<'_> {
    fn import(&mut self, prefix: &[String], tree: &UseTree, is_private: bool) {
        let mut bind = |original: &syn::Ident, alias: Option<&syn::Ident>| {
            let path = if original == "self" { prefix.to_vec() } else { join(prefix, original) };
            let name = alias.map_or_else(|| path.last().unwrap().clone(), ToString::to_string);
            self.module.uses.push(Use { name: Some(name), path, is_private });
        };
        match tree {
            UseTree::Name(leaf) => bind(&leaf.ident, None),
            UseTree::Rename(leaf) => bind(&leaf.ident, Some(&leaf.rename)),
            UseTree::Path(step) => self.import(&join(prefix, &step.ident), &step.tree, is_private),
            UseTree::Group(group) => {
                group.items.iter().for_each(|tree| self.import(prefix, tree, is_private))
            }
            UseTree::Glob(_) => self.module.uses.push(Use { name: None, path: prefix.to_vec(), is_private }),
        }
    }

    /// The arguments of a macro or an attribute have no grammar, so any run of `a::b` counts as a path.
    fn scan(&mut self, tokens: TokenStream) {
        let mut path = Path::new();
        let mut colons = 0;
        for token in tokens {
            if matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':') {
                colons += 1;
                continue;
            }
            if colons != 2 || !matches!(token, TokenTree::Ident(_)) {
                self.module.named.insert(std::mem::take(&mut path));
            }
            colons = 0;
            match token {
                TokenTree::Ident(name) => path.push(name.to_string()),
                TokenTree::Group(group) => self.scan(group.stream()),
                _ => {}
            }
        }
        self.module.named.insert(path);
    }
}

impl<'a> Visit<'a> for Reader<'a> {
    fn visit_item(&mut self, item: &'a Item) {
        match item {
            _ if is_for_tests(describe(item).1) => {}
            Item::Mod(child) => self.children.push(child),
            Item::Use(import) => self.import(&[], &import.tree, matches!(import.vis, Visibility::Inherited)),
            _ => visit::visit_item(self, item),
        }
    }

    fn visit_impl_item(&mut self, item: &'a ImplItem) {
        if !matches!(item, ImplItem::Fn(method) if is_for_tests(&method.attrs)) {
            visit::visit_impl_item(self, item);
        }
    }

    fn visit_path(&mut self, path: &'a syn::Path) {
        self.module.named.insert(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &'a syn::Macro) {
        self.visit_path(&call.path);
        self.scan(call.tokens.clone());
    }

    fn visit_meta_list(&mut self, list: &'a MetaList) {
        self.scan(list.tokens.clone());
    }

    /// `pub(super)` imports nothing.
    fn visit_visibility(&mut self, _: &'a Visibility) {}
}
