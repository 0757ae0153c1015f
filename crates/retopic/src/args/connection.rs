//! How to reach the cluster.

use std::path::PathBuf;

use retopic_engine::Result;
use retopic_kafka::{Client, ClientConfig, ConfigSources};

#[derive(clap::Args)]
#[command(next_help_heading = "Connection")]
pub(crate) struct Connection {
    /// Brokers to start from, separated by commas [env: RETOPIC_BOOTSTRAP_SERVER]
    #[arg(short, long, global = true, value_name = "HOST:PORT")]
    bootstrap_server: Option<String>,
    /// A client.properties file, as for Kafka's own tools [env: RETOPIC_COMMAND_CONFIG]
    #[arg(long, global = true, value_name = "FILE")]
    command_config: Option<PathBuf>,
    /// One client setting; repeatable
    #[arg(short = 'X', global = true, value_name = "KEY=VALUE")]
    settings: Vec<String>,
}

impl Connection {
    pub(crate) async fn connect(&self) -> Result<Client> {
        let env =
            std::env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
        let sources = ConfigSources {
            bootstrap: self.bootstrap_server.clone(),
            command_config: self.command_config.clone(),
            overrides: self.settings.clone(),
            env: env.collect(),
        };
        Ok(Client::connect(ClientConfig::load(&sources)?).await?)
    }
}
