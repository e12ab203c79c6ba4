using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>The light of the scene's sky and lamp, as the shaders take it.</summary>
    sealed class Lighting
    {
        OutdoorsUpdate outdoors;
        Vector4 lamp, lampAxis, lampColor;
        int version;

        public void Update(Scene scene, string client)
        {
            OutdoorsUpdate now = (scene.Sky?.Hidden == false ? scene.Sky.Outdoors : null) ?? OutdoorsUpdate.Default;
            Vector4 place = Vector4.UnitW, axis = Vector4.UnitX, color = default;
            var mount = new ShownMount { Stretch = 1 };
            if (now.Lamp is Lamp spot
                && (spot.Mount == "" || scene.Motion?.TryFind(client, spot.Mount, out mount) == true))
            {
                Rigid pose = mount.Pose;
                place = new Vector4(pose.Place(spot.Position * new Vector3(mount.Stretch, 1, 1)), (float)spot.Reach);
                axis = new Vector4(Vectors.Unit(pose.Turn(spot.Direction)), (float)Math.Cos(spot.Angle));
                color = spot.Color;
            }
            if (now == outdoors && place == lamp && axis == lampAxis && color == lampColor) return;
            (outdoors, lamp, lampAxis, lampColor) = (now, place, axis, color);
            version++;
        }

        /// <summary>`bound` says which light the material has, so that one that stands costs no calls.</summary>
        public void Bind(IMaterial material, ref int bound)
        {
            if (bound == version) return;
            bound = version;
            material.Set("u_zenith", With(outdoors.Zenith, outdoors.Clouds));
            material.Set("u_horizon", With(outdoors.Horizon, outdoors.Visibility));
            material.Set("u_sun", new Vector4(Vectors.Unit(outdoors.Sun), 0));
            material.Set("u_sunlight", outdoors.Sunlight);
            material.Set("u_lamp", lamp);
            material.Set("u_lamp_axis", lampAxis);
            material.Set("u_lamp_color", lampColor);
        }

        static Vector4 With(Vector4 color, double last) => new Vector4(color.X, color.Y, color.Z, (float)last);
    }
}
