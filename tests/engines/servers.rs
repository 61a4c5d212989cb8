//! Finding the engines that `ci/engines` installs, and running them in private.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::common::drive::wait_until;
use crate::common::may_use;
use crate::common::{assert_exit, available, installed_tool, stdout};

const NOBODY: u32 = 65534;

/// No second listener, and none of the work that makes a start slow.
const LEAN_MYSQL: &[&str] = &[
    "--loose-mysqlx=OFF",
    "--innodb-redo-log-capacity=8M",
    "--innodb-buffer-pool-size=16M",
    "--max-connections=10",
    "--table-open-cache=100",
    "--auto-generate-certs=OFF",
    "--loose-sha256-password-auto-generate-rsa-keys=OFF",
    "--caching-sha2-password-auto-generate-rsa-keys=OFF",
];

/// The `bin` directory of a conda-forge package.
pub fn installed(name: &str) -> Option<PathBuf> {
    installed_tool(&format!("{name}/bin"))
}

pub fn debian_postgres() -> Option<PathBuf> {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten();
    let bin = versions
        .map(|entry| entry.unwrap().path().join("bin"))
        .find(|bin| bin.join("initdb").exists());
    let name = "Debian's PostgreSQL";
    (may_use(name) && available(name, bin.is_some())).then_some(bin?)
}

pub fn debian_mariadb() -> Option<PathBuf> {
    let bin = PathBuf::from("/usr/sbin");
    let name = "Debian's MariaDB";
    (may_use(name) && available(name, bin.join("mariadbd").exists())).then_some(bin)
}

/// The standard output of a command that must succeed.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_exit(&output, 0);
    stdout(&output)
}

fn we_are_root() -> bool {
    fs::metadata("/proc/self").unwrap().uid() == 0
}

/// A directory with a short path, which belongs to whoever runs [`unprivileged`] commands.
pub fn private_dir() -> TempDir {
    let owner_only = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let dir = tempfile::Builder::new()
        .permissions(owner_only)
        .tempdir()
        .unwrap();
    if we_are_root() {
        std::os::unix::fs::chown(&dir, Some(NOBODY), Some(NOBODY)).unwrap();
    }
    dir
}

pub fn unprivileged(program: PathBuf) -> Command {
    let mut command = Command::new(program);
    // In single-user mode, PostgreSQL's `pg_reload_conf()` sends SIGHUP to its whole group.
    command.process_group(0);
    if we_are_root() {
        command.uid(NOBODY).gid(NOBODY).current_dir("/");
    }
    command
}

/// A data directory of MySQL or MariaDB, and the server that goes with it.
pub struct MysqlFamily {
    pub is_mariadb: bool,
    has_accounts: bool,
    program: PathBuf,
    dir: TempDir,
}

impl MysqlFamily {
    pub fn mysql(bin: &Path) -> Self {
        let family = MysqlFamily {
            is_mariadb: false,
            has_accounts: true,
            program: bin.join("mysqld"),
            dir: private_dir(),
        };
        fs::write(family.option_file(), "").unwrap();
        run(family
            .command()
            .args(["--initialize-insecure", "--innodb-flush-method=nosync"]));
        family
    }

    pub fn mariadb(bin: &Path) -> Self {
        MysqlFamily {
            is_mariadb: true,
            has_accounts: false,
            program: bin.join("mariadbd"),
            dir: private_dir(),
        }
    }

    pub fn mariadb_with_accounts(bin: &Path) -> Self {
        let mut family = MysqlFamily::mariadb(bin);
        family.has_accounts = true;
        run(Command::new("mariadb-install-db")
            .args([
                "--no-defaults",
                "--user=root",
                "--skip-test-db",
                "--innodb-log-file-size=8M",
            ])
            .args([
                "--auth-root-authentication-method=normal",
                &family.option("datadir", "data"),
            ]));
        family
    }

    pub fn socket_option(&self) -> String {
        self.option("socket", "socket")
    }

    pub fn version(&self) -> String {
        let banner = run(Command::new(&self.program).args(["--no-defaults", "--version"]));
        banner.split_whitespace().nth(2).unwrap().to_owned()
    }

    pub fn datadir(&self) -> PathBuf {
        self.dir.path().join("data")
    }

    fn option(&self, name: &str, file: &str) -> String {
        format!("--{name}={}", self.dir.path().join(file).display())
    }

    pub fn option_file(&self) -> PathBuf {
        self.dir.path().join("my.cnf")
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.arg(self.option("defaults-file", "my.cnf"));
        command.args([
            self.option("datadir", "data"),
            self.option("socket", "socket"),
        ]);
        command.args([self.option("pid-file", "pid"), self.option("tmpdir", "")]);
        command.args(["--user=root", "--skip-networking"]);
        command.args(match self.is_mariadb {
            true => &["--innodb-log-file-size=8M"],
            false => LEAN_MYSQL,
        });
        command.args((!self.has_accounts).then_some("--skip-grant-tables"));
        command
    }

    fn client(&self, sql: &str) -> Output {
        let script = self.dir.path().join("script.sql");
        fs::write(&script, sql).unwrap();
        Command::new("mariadb")
            .args([
                "--no-defaults",
                "--protocol=socket",
                "--default-character-set=utf8mb4",
                &self.option("socket", "socket"),
            ])
            .args(["--user=root", "--batch", "--skip-column-names"])
            .stdin(fs::File::open(script).unwrap())
            .output()
            .unwrap()
    }

    pub fn start(&self, option_file: &str) -> Server<'_> {
        if !self.has_accounts {
            // Without its grant tables, MariaDB starts in an empty directory.
            let data = self.datadir();
            let _ = fs::remove_dir_all(&data);
            fs::create_dir(data).unwrap();
        }
        fs::write(self.option_file(), option_file).unwrap();
        self.start_again(&[])
    }

    /// With the data and the option file as they are.
    pub fn start_again(&self, arguments: &[&str]) -> Server<'_> {
        let log = self.dir.path().join("log");
        let option_file = fs::read_to_string(self.option_file()).unwrap();
        let mut command = self.command();
        command
            .args(arguments)
            .stdout(Stdio::null())
            .stderr(fs::File::create(&log).unwrap());
        let mut server = Server {
            family: self,
            process: command.spawn().unwrap(),
        };
        let deadline = Instant::now() + Duration::from_secs(120);
        while !self.client("SELECT 1").status.success() {
            let hopeful = server.process.try_wait().unwrap().is_none() && Instant::now() < deadline;
            assert!(
                hopeful,
                "{option_file}\n{}",
                fs::read_to_string(&log).unwrap()
            );
            std::thread::sleep(Duration::from_millis(100));
        }
        server
    }
}

pub struct Server<'a> {
    family: &'a MysqlFamily,
    process: Child,
}

impl Server<'_> {
    #[track_caller]
    pub fn query(&self, sql: &str) -> String {
        let output = self.family.client(sql);
        assert_exit(&output, 0);
        stdout(&output).trim().to_owned()
    }

    pub fn shut_down(mut self) {
        self.query("SHUTDOWN");
        self.process.wait().unwrap();
    }

    pub fn variable(&self, name: &str) -> String {
        let row = self.query(&format!("SHOW GLOBAL VARIABLES LIKE '{name}'"));
        row.split('\t').nth(1).unwrap_or("absent").to_owned()
    }
}

impl Drop for Server<'_> {
    fn drop(&mut self) {
        // Recovery at the next start is quicker than a clean shutdown.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// A cluster of PostgreSQL, as `initdb` makes it. Its server is stopped when this is dropped.
pub struct Cluster {
    pub bin: PathBuf,
    pub dir: TempDir,
}

impl Cluster {
    pub fn new(bin: PathBuf) -> Self {
        Cluster::made_in(private_dir(), bin)
    }

    /// For programs under root's home directory, which no other user may enter.
    pub fn of_our_own(bin: PathBuf) -> Self {
        Cluster::made_in(tempfile::tempdir().unwrap(), bin)
    }

    fn made_in(dir: TempDir, bin: PathBuf) -> Self {
        let cluster = Cluster { bin, dir };
        let options = [
            "--no-sync",
            "--auth=trust",
            "--username=test",
            "--wal-segsize=1",
        ];
        run(cluster.program("initdb").args(options));
        cluster.with_its_own_socket()
    }

    pub fn standby_of(primary: &Cluster) -> Self {
        let standby = Cluster {
            bin: primary.bin.clone(),
            dir: private_dir(),
        };
        let options = [
            "--no-sync",
            "--checkpoint=fast",
            "--write-recovery-conf",
            "-D",
        ];
        run(primary
            .program("pg_basebackup")
            .args(options)
            .arg(standby.data()));
        standby.with_its_own_socket()
    }

    fn with_its_own_socket(self) -> Self {
        let socket = self.dir.path().display();
        self.append(&format!(
            "listen_addresses = ''\nunix_socket_directories = '{socket}'\n"
        ));
        self
    }

    pub fn data(&self) -> PathBuf {
        self.dir.path().join("data")
    }

    pub fn config(&self) -> PathBuf {
        self.data().join("postgresql.conf")
    }

    pub fn append(&self, lines: &str) {
        fs::write(
            self.config(),
            fs::read_to_string(self.config()).unwrap() + lines,
        )
        .unwrap();
    }

    pub fn program(&self, name: &str) -> Command {
        let mut command = unprivileged(self.bin.join(name));
        if self.dir.path().metadata().unwrap().uid() == 0 {
            // PostgreSQL refuses to run as root, so root goes by another number.
            command = Command::new("unshare");
            command
                .arg(format!("--map-user={NOBODY}"))
                .arg(self.bin.join(name));
        }
        command
            .env_clear()
            .env("PGDATA", self.data())
            .env("PGHOST", self.dir.path());
        command.env("PGUSER", "test").env("PGDATABASE", "postgres");
        command
    }

    pub fn start(&self, options: &str) {
        let log = self.dir.path().join("log");
        run(self
            .program("pg_ctl")
            .args(["start", "-o", options, "-l"])
            .arg(log));
    }

    pub fn stop(&self) {
        run(self.program("pg_ctl").arg("stop"));
    }

    #[track_caller]
    pub fn query(&self, sql: &str) -> String {
        run(self.program("psql").args(["-XAtqc", sql]))
            .trim()
            .to_owned()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        let _ = self
            .program("pg_ctl")
            .args(["stop", "--mode=immediate"])
            .output();
    }
}

/// A server of Redis or Valkey, which ends when this is dropped.
pub struct Redis {
    bin: PathBuf,
    pub dir: TempDir,
    process: Option<Child>,
}

impl Redis {
    /// With these lines in its config file.
    pub fn start(bin: &Path, lines: &str) -> Self {
        let mut redis = Redis {
            bin: bin.to_owned(),
            dir: private_dir(),
            process: None,
        };
        redis.configure(lines);
        redis.restart(&[]);
        redis
    }

    pub fn config(&self) -> PathBuf {
        self.dir.path().join("redis.conf")
    }

    pub fn configure(&self, lines: &str) {
        let dir = self.dir.path().display();
        let text = format!("port 0\nunixsocket {dir}/socket\ndir {dir}\n{lines}");
        fs::write(self.config(), text).unwrap();
    }

    pub fn restart(&mut self, options: &[&str]) {
        self.stop();
        let mut server = Command::new(self.bin.join("redis-server"));
        server
            .arg(self.config())
            .args(options)
            .stdout(Stdio::null());
        self.process = Some(server.spawn().unwrap());
        wait_until("Redis to start", || {
            let said = self.query("PING");
            said == "PONG" || said.starts_with("NOAUTH")
        });
    }

    fn stop(&mut self) {
        if let Some(mut process) = self.process.take() {
            let _ = process.kill();
            let _ = process.wait();
        }
    }

    pub fn client(&self) -> Vec<String> {
        let words = [
            self.bin.join("redis-cli"),
            "-s".into(),
            self.dir.path().join("socket"),
        ];
        Vec::from_iter(words.map(|word| word.display().to_string()))
    }

    pub fn query(&self, command: &str) -> String {
        let client = self.client();
        let output = Command::new(&client[0])
            .args(&client[1..])
            .args(command.split(' '))
            .output();
        stdout(&output.unwrap()).trim().to_owned()
    }
}

impl Drop for Redis {
    fn drop(&mut self) {
        self.stop();
    }
}
