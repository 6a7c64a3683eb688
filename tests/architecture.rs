//! Checks that imports between each crate's files point one way.
#![allow(clippy::unwrap_used, reason = "a test's helpers may panic")]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};

/// A path's segments. A module's path is relative to the crate's root.
type Segments = Vec<String>;
type Graph = BTreeMap<Segments, BTreeSet<Segments>>;

/// The explorer's layers, from the lowest. A file may import only from its own layer or a lower one.
const EXPLORER_LAYERS: [&str; 11] = [
    "terminal",
    "graphics",
    "action",
    "jobs",
    "state",
    "widgets",
    "dialogs",
    "views",
    "keymap",
    "app",
    "event_loop",
];

/// The names that one file binds and the paths that it mentions, outside its tests.
#[derive(Default)]
struct SourceFile {
    bindings: BTreeMap<String, Segments>,
    /// A `pub use` alone is not among them: it only forwards a name.
    references: Vec<Segments>,
}

impl SourceFile {
    fn parse(text: &str) -> Self {
        let mut file = Self::default();
        file.visit_file(&syn::parse_file(text).unwrap());
        file
    }

    fn add_use_tree(&mut self, tree: &syn::UseTree, mut path: Segments, is_reexport: bool) {
        let (ident, alias) = match tree {
            syn::UseTree::Path(parent) => {
                path.push(parent.ident.to_string());
                return self.add_use_tree(&parent.tree, path, is_reexport);
            }
            syn::UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|item| self.add_use_tree(item, path.clone(), is_reexport));
            }
            syn::UseTree::Glob(_) => return self.references.push(path),
            syn::UseTree::Name(name) => (&name.ident, None),
            syn::UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        path.extend((ident != "self").then(|| ident.to_string()));
        self.bindings.insert(alias.unwrap_or_else(|| path[path.len() - 1].clone()), path.clone());
        self.references.extend((!is_reexport).then_some(path));
    }
}

impl Visit<'_> for SourceFile {
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_use_tree(&item.tree, Vec::new(), !matches!(item.vis, syn::Visibility::Inherited));
    }

    /// `pub(crate)` and `pub(super)` are not imports.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        self.references.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }
}

fn read_modules(directory: &Path, module: &[String], files: &mut BTreeMap<Segments, SourceFile>) {
    for path in directory.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let child = [module, &[stem.to_owned()]].concat();
        match stem {
            "tests" | "snapshots" | "main" => {}
            _ if path.is_dir() => read_modules(&path, &child, files),
            _ if path.extension().is_some_and(|extension| extension == "rs") => {
                let module = if matches!(stem, "mod" | "lib") { module.to_vec() } else { child };
                files.insert(module, SourceFile::parse(&std::fs::read_to_string(&path).unwrap()));
            }
            _ => {}
        }
    }
}

/// The module whose file defines the item at `path`, following re-exports. `None` for a local name, another
/// crate's item, or a module itself.
fn resolve(files: &BTreeMap<Segments, SourceFile>, origin: &Segments, path: &[String]) -> Option<Segments> {
    let mut module = origin.clone();
    for (index, segment) in path.iter().enumerate() {
        let child = [&module[..], std::slice::from_ref(segment)].concat();
        let binding = files[&module]
            .bindings
            .get(segment)
            .filter(|target| target[0] != *segment || files.contains_key(&child));
        match (segment.as_str(), binding) {
            ("crate", _) => module.clear(),
            ("super", _) => _ = module.pop(),
            ("self", _) => {}
            _ if index + 1 < path.len() && files.contains_key(&child) => module = child,
            (_, Some(target)) if target.len() > 1 => {
                return resolve(files, &module, &[&target[..], &path[index + 1..]].concat());
            }
            _ => return (index > 0 && !files.contains_key(&child)).then_some(module),
        }
    }
    None
}

fn build_graph(files: &BTreeMap<Segments, SourceFile>) -> Graph {
    let list_imports = |(module, file): (&Segments, &SourceFile)| {
        let targets = file.references.iter().filter_map(|path| resolve(files, module, path));
        (module.clone(), targets.filter(|target| target != module).collect())
    };
    files.iter().map(list_imports).collect()
}

fn build_crate_graph(source_directory: &str) -> Graph {
    let mut files = BTreeMap::new();
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join(source_directory), &[], &mut files);
    build_graph(&files)
}

/// The imports that lie on a cycle.
fn list_cyclic_imports(graph: &Graph) -> Vec<String> {
    let is_reachable = |from: &Segments, to: &Segments| {
        let (mut visited, mut pending) = (BTreeSet::new(), vec![from]);
        while let Some(module) = pending.pop() {
            pending.extend(graph[module].iter().filter(|target| visited.insert(*target)));
        }
        visited.contains(to)
    };
    let imports =
        graph.iter().flat_map(|(module, targets)| targets.iter().map(move |target| (module, target)));
    let cyclic = imports.filter(|(module, target)| is_reachable(target, module));
    cyclic.map(|(module, target)| format!("{} -> {}", module.join("::"), target.join("::"))).collect()
}

#[test]
fn no_file_is_on_an_import_cycle() {
    for source_directory in ["src", "engine/src"] {
        let imports = list_cyclic_imports(&build_crate_graph(source_directory));
        assert!(imports.is_empty(), "{}", imports.join("\n"));
    }
}

#[test]
fn the_explorers_layers_import_only_lower_layers() {
    let find_layer = |module: &Segments| match &module[..] {
        [root, layer, ..] if root == "explorer" => {
            Some(EXPLORER_LAYERS.iter().position(|name| name == layer).unwrap())
        }
        _ => None,
    };
    for (module, targets) in
        build_crate_graph("src").iter().filter(|(module, _)| find_layer(module).is_some())
    {
        for target in targets {
            assert!(find_layer(target) <= find_layer(module), "{module:?} imports {target:?}");
        }
    }
}

#[test]
fn a_cycle_is_found_through_reexports_and_inline_paths() {
    let sources = [
        ("", "mod left; mod right;"),
        ("left", "mod inner; pub use inner::Left;"),
        ("left inner", "pub struct Left(crate::right::Right);"),
        (
            "right",
            "use super::left::{self}; pub struct Right(Box<left::Left>); mod tests { use crate::Other; }",
        ),
    ];
    let files = sources.map(|(module, text)| {
        (module.split_whitespace().map(str::to_owned).collect(), SourceFile::parse(text))
    });
    assert_eq!(
        list_cyclic_imports(&build_graph(&files.into())),
        ["left::inner -> right", "right -> left::inner"]
    );
}
