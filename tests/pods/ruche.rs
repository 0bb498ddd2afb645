//! A ruche whose bees fly in a namespace of their own, with no more rights than `deploy/role.yaml` gives.

use std::ops::{Deref, DerefMut};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{PoisonError, RwLock};
use std::{env, process};

use serde_json::{Value, json};

use crate::support::{Outcome, Ruche, eventually, wait};

/// A script's line that says `holding`, and waits for `Pods::release`.
pub const HOLD: &str = "echo hold''ing; until rm /tmp/go 2>/dev/null; do sleep 0.05; done";

/// A test that breaks the cluster has it alone.
static CLUSTER: RwLock<()> = RwLock::new(());

pub struct Pods {
    ruche: Ruche,
    pub namespace: String,
    _turn: Box<dyn Sync>,
}

pub fn kubectl(line: &str) -> Command {
    let mut command = Command::new("kubectl");
    command.args(shlex::split(line).unwrap());
    command
}

impl Pods {
    /// With the nftables wall, and a supervisor.
    pub fn new() -> Self {
        let mut pods = Self::unserved();
        pods.serve();
        pods
    }

    pub fn unserved() -> Self {
        Self::holding(Box::new(CLUSTER.read().unwrap_or_else(PoisonError::into_inner)))
    }

    pub fn alone() -> Self {
        let mut pods = Self::holding(Box::new(CLUSTER.write().unwrap_or_else(PoisonError::into_inner)));
        pods.serve();
        pods
    }

    fn holding(_turn: Box<dyn Sync>) -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let namespace = format!("opencomb-test-{}-{}", process::id(), COUNT.fetch_add(1, Ordering::SeqCst));
        kubectl("create namespace").arg(&namespace).ok();
        let pods = Self { ruche: Ruche::new(), namespace, _turn };
        pods.kubectl("apply -f").arg(concat!(env!("CARGO_MANIFEST_DIR"), "/deploy/role.yaml")).ok();
        eventually("the namespace's account", || {
            pods.kubectl("get serviceaccount default").ended().status.success().then_some(())
        });
        let mut config: Value =
            serde_json::from_str(&kubectl("config view --minify --flatten -o json").ok()).unwrap();
        config["users"][0]["user"] = json!({"token": pods.kubectl("create token opencomb").ok().trim()});
        config["contexts"][0]["context"]["namespace"] = pods.namespace.clone().into();
        pods.write("kubeconfig", config.to_string());
        let image = env::var("OPENCOMB_TEST_IMAGE").unwrap();
        pods.configure(&format!(
            "kubernetes.kubeconfig kubeconfig,kubernetes.image {image},kubernetes.wall nftables"
        ));
        pods
    }

    pub fn kubectl(&self, line: &str) -> Command {
        kubectl(&format!("--namespace {} {line}", self.namespace))
    }

    pub fn apply(&self, object: &Value) {
        let child = self.kubectl("apply -f -").stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        assert!(wait::output_after_input("kubectl", child, &object.to_string()).status.success());
    }

    /// Its brain runs each line of its mission that starts with `$`.
    #[track_caller]
    pub fn bee(&self, name: &str, flags: &str) {
        let brain = r#"eval "$(sed -n 's/^[$] //p' "$OPENCOMB_INSTRUCTIONS")""#;
        self.run(&format!("bee add {name} --brain command --enclos pod {flags} -- sh -c")).arg(brain).ok();
    }

    #[track_caller]
    pub fn start(&self, bee: &str, script: &str) -> i64 {
        self.launch(bee, &format!("# A test\n$ {script}\n"))
    }

    pub fn inside(&self, bee: &str, script: &str) -> Command {
        let mut command = self.run(&format!("enclos run {bee} -- sh -c"));
        command.arg(script);
        command
    }

    /// Waits until a mission holds, and gives the name of its pod.
    #[track_caller]
    pub fn held(&self, mission: i64) -> String {
        let logs = eventually("a mission that holds", || {
            let logs = self.logs(mission);
            assert!(!logs.contains("cannot fly"), "{logs}");
            logs.contains("holding").then_some(logs)
        });
        logs.rsplit("in the pod ").next().unwrap().split(' ').next().unwrap().to_owned()
    }

    pub fn release(&self, pod: &str) {
        self.kubectl(&format!("wait --for condition=Ready --timeout 200s pod/{pod}")).ok();
        // The pod can end before kubectl has heard that this has.
        self.kubectl(&format!("exec {pod} -- touch /tmp/go")).ended();
    }

    pub fn all(&self) -> Vec<Value> {
        let mut list: Value = serde_json::from_str(&self.kubectl("get pods -o json").ok()).unwrap();
        serde_json::from_value(list["items"].take()).unwrap()
    }

    #[track_caller]
    pub fn are_all_removed(&self) {
        eventually("no record of a pod", || {
            (self.root.join("pods").read_dir().into_iter().flatten().count() == 0).then_some(())
        });
        assert_eq!(self.all(), [] as [Value; 0]);
    }

    /// Waits for a cycle's end, which must be `state`, and gives its reason.
    #[track_caller]
    pub fn cycle_ends(&self, cycle: usize, state: &str) -> String {
        self.until("cycle list", |cycles| cycles.as_array().unwrap().len() >= cycle);
        let cycle = self.until(&format!("cycle show {cycle}"), |cycle| cycle["state"] != "running");
        assert_eq!(cycle["state"], state, "{}", cycle["reason"]);
        cycle["reason"].as_str().unwrap_or_default().to_owned()
    }

    /// The files of a bee's workspace and HOME, on one line.
    pub fn files(&self, bee: &str) -> String {
        let list = format!("find workspaces/{bee} .home/{bee} -type f -printf '%P\\n' | sort | xargs");
        Command::new("sh").args(["-c", &list]).current_dir(&self.root).ok().trim().to_owned()
    }
}

impl Drop for Pods {
    fn drop(&mut self) {
        wait::clean_up(|| drop(kubectl("delete namespace --wait=false").arg(&self.namespace).ended()));
    }
}

impl Deref for Pods {
    type Target = Ruche;

    fn deref(&self) -> &Ruche {
        &self.ruche
    }
}

impl DerefMut for Pods {
    fn deref_mut(&mut self) -> &mut Ruche {
        &mut self.ruche
    }
}
