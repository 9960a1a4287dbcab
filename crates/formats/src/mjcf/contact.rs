//! `<contact>`: which bodies never touch, and which geoms touch by a law of their own.

use realgap_model::{ContactLaw, Result};

use super::attributes::Attributes;
use super::bodies::Draft;
use super::geom::dimensions;
use crate::xml::Element;

impl<'a> Draft<'a> {
    pub fn read_contact(&mut self, root: &'a Element) -> Result<()> {
        if self.settings.has("filterparent") {
            self.exclude_neighbours();
        }
        for element in root.within("contact") {
            match &element.tag[..] {
                "exclude" => {
                    let own = Attributes::of(element);
                    let (a, b) =
                        (*self.bodies.find(&own, "body1")?, *self.bodies.find(&own, "body2")?);
                    self.scene.exclusions.insert([a.min(b), a.max(b)]);
                }
                "pair" => self.add_pair(self.classes.apply(element, "pair", "main")?)?,
                _ => return Err(element.stray()),
            }
        }
        Ok(())
    }

    /// A body does not touch its parent, nor what is welded to either, unless that is the world.
    fn exclude_neighbours(&mut self) {
        let (scene, links) = (&self.scene, &self.links);
        let parent =
            |body: usize| scene.chain(body).skip(1).find(|own| links.binary_search(own).is_ok());
        let carriers = Vec::from_iter(links.iter().map(|&link| {
            let carrier = scene.carrier(link).0;
            (link, carrier, carrier.and_then(parent).and_then(|above| scene.carrier(above).0))
        }));
        let mut neighbours = Vec::new();
        for &(child, _, above) in carriers.iter().filter(|own| own.2.is_some()) {
            let parents = carriers.iter().filter(|own| own.1 == above);
            neighbours.extend(parents.map(|own| [own.0.min(child), own.0.max(child)]));
        }
        self.scene.exclusions.extend(neighbours);
    }

    fn add_pair(&mut self, own: Attributes) -> Result<()> {
        let own = own.only("geom1 geom2 condim friction solref solimp margin gap")?;
        let [first, second] = [self.geoms.find(&own, "geom1")?, self.geoms.find(&own, "geom2")?];
        let [along, across, spinning, rolling, rolling_across] =
            own.leading("friction", [1.0, 1.0, 0.005, 0.0001, 0.0001])?;
        let dimensions = dimensions(&own, 3)?;
        if (dimensions > 1 && along != across) || (dimensions == 6 && rolling != rolling_across) {
            return Err(own.source("friction").unsupported("friction that differs with direction"));
        }
        let softness = own.softness("")?;
        let law = ContactLaw {
            friction: [along, spinning, rolling],
            dimensions,
            margin: own.number("margin", 0.0)?,
            softness,
        };
        let pairs =
            first.iter().flat_map(|&a| second.iter().map(move |&b| ([a.min(b), a.max(b)], law)));
        self.scene.shape_pairs.extend(pairs);
        Ok(())
    }
}
