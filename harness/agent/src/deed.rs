//! One step that was taken, and its Python. Text goes only into string literals.

use tenfoot_model::export::python::literal;
use tenfoot_pack::Page;

use crate::pages::class;
use crate::tools::{Argument, Condition};

#[derive(Debug, Clone)]
pub enum Deed {
    Press(String),
    Goto(String),
    Select(String),
    SetValue { label: String, value: String, key: String },
    Click(String),
    Launch(String),
    GotoScreen(String),
    Type { text: String, clear: bool },
    Secret { name: String, clear: bool, is_a_pin: bool },
    Check { text: String, is: Condition, timeout_secs: Option<f64> },
    Call { page: Page, method: String, arguments: Vec<Argument> },
}

impl Deed {
    /// Selections in a row are one call.
    pub fn in_python(deeds: &[Self]) -> String {
        let call = |run: &[Self]| match run {
            [Self::Select(_), ..] => {
                let label =
                    |deed: &Self| if let Self::Select(label) = deed { literal(label) } else { String::new() };
                format!("tenfoot.select({})", run.iter().map(label).collect::<Vec<_>>().join(", "))
            }
            _ => run[0].alone(),
        };
        let runs = deeds.chunk_by(|one, next| matches!((one, next), (Self::Select(_), Self::Select(_))));
        runs.map(call).collect::<Vec<_>>().join("\n")
    }

    fn alone(&self) -> String {
        let call = |function: &str, text: &str| format!("tenfoot.{function}({})", literal(text));
        let typing = |text: String, clear: bool| {
            format!("tenfoot.type_text({text}{})", if clear { ", clear=True" } else { "" })
        };
        match self {
            Self::Press(key) => call("press_and_settle", key),
            Self::Goto(label) => call("goto", label),
            Self::Select(label) => call("select", label),
            Self::Click(label) => call("click", label),
            Self::Launch(app) => call("launch_app", app) + "\ntenfoot.settle()",
            Self::GotoScreen(name) => call("goto_screen", name),
            Self::SetValue { label, value, key } => {
                let key = if key == "KEY_OK" { String::new() } else { format!(", key={}", literal(key)) };
                format!("tenfoot.set_value({}, {}{key})", literal(label), literal(value))
            }
            Self::Type { text, clear } => typing(literal(text), *clear),
            Self::Secret { name, clear, is_a_pin } => {
                let secret = format!("tenfoot.get_config(\"secrets\", {})", literal(name));
                if *is_a_pin { format!("tenfoot.enter_pin({secret})") } else { typing(secret, *clear) }
            }
            Self::Check { text, is, timeout_secs } => {
                let method = match is {
                    Condition::Shown => "to_show",
                    Condition::NotShown => "not_to_show",
                    Condition::Focused => "to_focus",
                };
                let timeout =
                    timeout_secs.filter(|secs| *secs > 10.0).map(|secs| format!(", timeout_secs={secs}"));
                format!("tenfoot.expect().{method}({}{})", literal(text), timeout.unwrap_or_default())
            }
            Self::Call { page, method, arguments } => {
                let arguments: Vec<_> = arguments.iter().map(argument).collect();
                format!("tenfoot.wait_until({}).{method}({})", class(page), arguments.join(", "))
            }
        }
    }

    pub fn import(&self) -> Option<String> {
        let Self::Call { page, .. } = self else { return None };
        page.name.rsplit_once('.').map(|(module, class)| format!("from {module} import {class}"))
    }

    /// Whether it does the same wherever the focus is.
    pub fn ignores_the_focus(&self) -> bool {
        match self {
            Self::Press(key) => key == "KEY_HOME",
            Self::Check { is, .. } => *is != Condition::Focused,
            Self::Call { .. } | Self::Secret { .. } | Self::Type { .. } => false,
            _ => true,
        }
    }
}

fn argument(argument: &Argument) -> String {
    match argument {
        Argument::Text(text) => literal(text),
        Argument::Whole(number) => number.to_string(),
        Argument::Number(number) => format!("{number:?}"),
        Argument::Flag(flag) => if *flag { "True" } else { "False" }.into(),
    }
}
