//! A writer of indented XML that remembers what is open.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesEnd, BytesStart, BytesText, Event};

pub(crate) type Attributes<'a> = &'a [(&'a str, &'a dyn Display)];

/// Text must hold no control characters, which XML cannot express; names and titles have none.
pub(crate) struct Xml<'a> {
    writer: Writer<&'a mut dyn Write>,
    open: Vec<&'static str>,
    value: String,
}

impl<'a> Xml<'a> {
    pub fn new(out: &'a mut dyn Write, doctype: Option<&str>) -> io::Result<Self> {
        let mut writer = Writer::new_with_indent(out, ' ', 2);
        writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        if let Some(doctype) = doctype {
            writer.write_event(Event::DocType(BytesText::new(doctype)))?;
        }
        Ok(Self { writer, open: Vec::new(), value: String::new() })
    }

    fn tag(&mut self, name: &'static str, attributes: Attributes) -> BytesStart<'static> {
        let mut content = String::with_capacity(160);
        content.push_str(name);
        let mut tag = BytesStart::from_content(content, name.len());
        for (key, value) in attributes {
            self.value.clear();
            write!(self.value, "{value}").expect("a string takes any text");
            tag.push_attribute((*key, self.value.as_str()));
        }
        tag
    }

    pub fn open(&mut self, name: &'static str, attributes: Attributes) -> io::Result<&mut Self> {
        let tag = self.tag(name, attributes);
        self.open.push(name);
        self.writer.write_event(Event::Start(tag)).map(|()| self)
    }

    pub fn close(&mut self) -> io::Result<&mut Self> {
        let name = self.open.pop().expect("an element is open");
        self.writer.write_event(Event::End(BytesEnd::new(name))).map(|()| self)
    }

    pub fn empty(&mut self, name: &'static str, attributes: Attributes) -> io::Result<&mut Self> {
        let tag = self.tag(name, attributes);
        self.writer.write_event(Event::Empty(tag)).map(|()| self)
    }

    pub fn text(
        &mut self,
        name: &'static str,
        attributes: Attributes,
        text: impl Display,
    ) -> io::Result<&mut Self> {
        self.open(name, attributes)?.writer.write_event(Event::Text(BytesText::new(&text.to_string())))?;
        self.close()
    }

    /// An element of plain text for each name.
    pub fn fields(&mut self, fields: &[(&'static str, &dyn Display)]) -> io::Result<&mut Self> {
        for (name, text) in fields {
            self.text(name, &[], text)?;
        }
        Ok(self)
    }

    /// Closes all that is open.
    pub fn finish(mut self) -> io::Result<()> {
        while !self.open.is_empty() {
            self.close()?;
        }
        self.writer.get_mut().write_all(b"\n")
    }
}
