//! The tool set, defined once. The doc comments here are what models read.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tenfoot_core::{Error, NameKind, Result};

#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Tool {
    /// Describe the screen as text.
    Look {},
    /// Get the screen as a picture. Use it only when the text is not enough.
    Screenshot {},
    /// Press a key of the remote. To reach a label, use goto or select.
    Press {
        /// Such as KEY_OK, KEY_BACK, KEY_HOME, KEY_UP, KEY_DOWN, KEY_LEFT, KEY_RIGHT or KEY_PLAYPAUSE.
        key: String,
    },
    /// Move the focus to a label, scrolling to find it. It does not press OK.
    Goto { label: String },
    /// Go to each label in turn and press OK on it, such as ["Settings", "Network"].
    Select { labels: Vec<String> },
    /// Click on a label. Only for desktop programs.
    Click { label: String },
    /// Type on the on-screen keyboard, or in a desktop program. It does not submit.
    Type {
        text: Option<String>,
        /// In place of text: the name of a password or PIN that the user has lent.
        secret: Option<String>,
        /// Delete what the field has first.
        #[serde(default)]
        clear: bool,
    },
    /// Launch an app by its name.
    LaunchApp { app: String },
    /// Wait for something slow, such as loading.
    WaitFor {
        text: String,
        #[serde(default)]
        is: Condition,
        /// 10 if not given, and at most 120.
        timeout_secs: Option<f64>,
    },
    /// Check the screen. A setting's label and value may be given together, such as "Subtitles On".
    Assert {
        text: String,
        #[serde(default)]
        is: Condition,
    },
    /// Call a method of a Page Object that is listed with the screen.
    Call {
        /// Such as "Menu.open".
        method: String,
        #[serde(default)]
        arguments: Vec<Argument>,
    },
    /// Go to a screen by its name, using the saved model of the interface.
    GotoScreen { name: String },
}

/// For servers, whose clients stay connected between jobs.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Leaving {
    /// Give the device back, so that tests can use it. The next call takes it again.
    Release {},
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    #[default]
    Shown,
    NotShown,
    Focused,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Argument {
    Text(String),
    Whole(i64),
    Number(f64),
    Flag(bool),
}

#[derive(Clone)]
pub struct Definition {
    pub name: String,
    pub description: String,
    pub schema: Map<String, Value>,
}

/// One for each variant of an enum of tools.
pub fn definitions<T: JsonSchema>() -> Vec<Definition> {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let whole = settings.into_generator().into_root_schema_for::<T>().to_value();
    let define = |variant: &Value| {
        let (name, schema) = variant["properties"].as_object()?.iter().next()?;
        let mut schema = schema.as_object()?.clone();
        // Some servers refuse an object with no list of properties, or a property with two types.
        let properties = schema.entry("properties").or_insert(json!({})).as_object_mut()?;
        for kind in properties.values_mut().filter_map(|property| property.get_mut("type")) {
            *kind = kind.get(0).unwrap_or(kind).clone();
        }
        Some(Definition { name: name.clone(), description: variant["description"].as_str()?.into(), schema })
    };
    whole["oneOf"].as_array().into_iter().flatten().filter_map(define).collect()
}

/// A call's arguments, checked against its tool.
pub fn parse<T: DeserializeOwned>(name: &str, arguments: Value, known: &[Definition]) -> Result<T> {
    if known.iter().all(|tool| tool.name != name) {
        return Err(Error::unknown(NameKind::Tool, name, known.iter().map(|tool| &tool.name)));
    } else if !arguments.is_object() {
        return Err(Error::invalid(format!("the arguments of {name} must be one JSON object")));
    }
    let refuse =
        |cause| Error::invalid(format!("the arguments of {name} are wrong: {:.300}", format!("{cause}")));
    serde_json::from_value(json!({name: arguments})).map_err(refuse)
}

/// The shapes that function-calling APIs want.
#[derive(Clone, Copy, Default, Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    #[default]
    Anthropic,
    Openai,
}

impl Definition {
    pub fn in_format(&self, format: Format) -> Value {
        let Self { name, description, schema } = self;
        match format {
            Format::Anthropic => json!({"name": name, "description": description, "input_schema": schema}),
            Format::Openai => {
                json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema}})
            }
        }
    }
}

/// What the servers offer.
pub fn served() -> Vec<Definition> {
    [definitions::<Tool>(), definitions::<Leaving>()].concat()
}

pub fn schemas(format: Format) -> Vec<Value> {
    served().iter().map(|tool| tool.in_format(format)).collect()
}
