//! Plain cast lists, for the review page.

use std::path::Path;

use castlist_tables::Table;

use crate::Result;
use crate::draft::Draft;

#[derive(Clone, Debug, PartialEq)]
pub struct Listed(String);

impl Listed {
    pub fn read(path: &Path, bytes: &[u8]) -> Result<Vec<Self>> {
        let table = Table::parse(path, bytes, &["name"])?;
        let name = table.column("name")?;
        Ok(table.rows().map(|row| Self(row.text(name).into())).collect())
    }
}

impl Draft<'_> {
    pub(crate) fn import(&mut self, listed: &Listed) -> Result<()> {
        self.person(&listed.0).map(drop)
    }
}
