using UnityEngine;

namespace Vrflow.Samples
{
    /// <summary>
    /// Lets the flow carry a particle system. Each sample sums a brick of the basis on the CPU, so keep to a few dozen.
    /// </summary>
    [RequireComponent(typeof(ParticleSystem))]
    public sealed class CarryParticles : MonoBehaviour
    {
        public VrflowClient client;
        [Tooltip("How quickly a particle takes up the flow's motion, in 1/s.")]
        public float drag = 10;

        readonly ParticleSystem.Particle[] particles = new ParticleSystem.Particle[48];
        ParticleSystem system;

        void Start()
        {
            system = GetComponent<ParticleSystem>();
            ParticleSystem.MainModule main = system.main;
            main.simulationSpace = ParticleSystemSimulationSpace.World;
            main.maxParticles = particles.Length;
        }

        void Update()
        {
            int count = system.GetParticles(particles);
            float share = 1 - Mathf.Exp(-drag * Time.deltaTime);
            for (int i = 0; i < count; i++)
                if (client.TrySample(particles[i].position, out Vector3 motion))
                    particles[i].velocity = Vector3.Lerp(particles[i].velocity, motion, share);
            system.SetParticles(particles, count);
        }
    }
}
